# Every file in this folder is model-translated from the English.
language.name: Español
language.translator: model
