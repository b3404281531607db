package card

import "strings"

// lineBreak is how a card's text marks the end of a line.
const lineBreak = "↵\n"

// code shows a text line by line, with its indentation.
func (g *rendering) code(text string, format Format, language string) Field {
	g.mixed = g.mixed || mixesAlphabets(text)
	return Field{Format: format, Language: language, Value: visible(text, keepLines|keepTabs)}
}

// replaced returns the text that a member in the diff format replaces. It
// reports false unless both are texts, and differ.
func replaced(at *place, spec *FieldSpec) (before string, ok bool) {
	if spec.Format != FormatDiff {
		return "", false
	}
	before, hasBefore := at.object.Values[spec.Against].(string)
	after, hasAfter := at.object.Values[at.key].(string)
	return before, hasBefore && hasAfter && before != after
}

// change shows two texts as one field. It holds both whole, so that the digest
// covers them and an app that draws no differences still shows everything.
func (g *rendering) change(before, after, language string) Field {
	items := []Field{g.code(before, FormatCode, language), g.code(after, FormatCode, language)}
	items[0].Label, items[1].Label = g.words.Text("card.before"), g.words.Text("card.after")
	return Field{Format: FormatDiff, Language: language, Items: items}
}

// CodeLines returns the lines of a field in the format code or lines. A text
// that ends in a line break has an empty last line, and an empty text has none.
func (f Field) CodeLines() []string {
	if f.Value == "" {
		return nil
	}
	return strings.Split(f.Value, lineBreak)
}
