language.name: English
language.translator: original
