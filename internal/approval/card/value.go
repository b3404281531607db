package card

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/argseal/argseal/binding"
)

const (
	// maxShown is how many characters of a text show before the person opens the whole.
	maxShown = 500
	ellipsis = "…"
	mask     = "•••• "
	// unmasked is how many characters last4 leaves.
	unmasked = 4
)

func formatted(spec *FieldSpec) bool { return spec.Format != "" && spec.Format != FormatText }

// scalar renders a string, number, boolean or null. One that does not fit its
// format is shown as it was sent, and never guessed at.
func (g *rendering) scalar(value any, spec *FieldSpec, parent *binding.Object) Field {
	var f Field
	switch {
	case value == nil || !formatted(spec):
		return g.raw(value, false)
	case spec.Format == FormatMoney:
		f = g.money(value, spec, parent)
	case spec.Format == FormatTime:
		f = g.time(value, spec)
	case spec.Format == FormatLast4:
		f = g.last4(value)
	}
	if f.Value == "" {
		g.misfit = true
		// The quotes keep a text from passing for the format's own output.
		return g.raw(value, true)
	}
	return f
}

// raw shows a value so that no other value looks the same.
func (g *rendering) raw(value any, quoted bool) Field {
	switch value := value.(type) {
	case string:
		if value == "" {
			return Field{Value: g.words.Text("card.empty_text")}
		}
		g.mixed = g.mixed || mixesAlphabets(value)
		return shortened(value, quoted || g.ambiguous(value))
	case float64, json.Number:
		return Field{Value: string(binding.Encode(value))}
	case bool:
		return Field{Value: g.words.Text("card." + strconv.FormatBool(value))}
	}
	return Field{Value: g.words.Text("card.null")}
}

// ambiguous reports whether a text without quotes could be taken for another value.
func (g *rendering) ambiguous(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	if strings.TrimSpace(text) != text || strings.ContainsRune(`"“[{•`, first) || strings.Trim(text, "0123456789.eE+-") == "" && first != '+' {
		return true
	}
	for _, key := range [...]string{"card.true", "card.false", "card.null", "card.empty_text", "card.empty_list", "card.empty_object"} {
		if text == g.words.Text(key) || text == strings.TrimPrefix(key, "card.") {
			return true
		}
	}
	return false
}

// plainText returns a string itself, a number in decimal digits with no
// exponent, and "" for any other value.
func plainText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case json.Number:
		return string(value)
	}
	return ""
}

func (g *rendering) last4(value any) Field {
	whole := g.raw(value, false)
	text := plainText(value)
	if _, isBool := value.(bool); isBool {
		return Field{}
	}
	chars := []rune(text)
	switch {
	// A mask must not hide that something is odd about the value.
	case whole.Full != "" || Visible(text) != text || strings.TrimSpace(text) != text:
		return Field{}
	case len(chars) <= unmasked:
		return whole
	}
	return Field{Value: mask + string(chars[len(chars)-unmasked:]), Full: whole.Value}
}

// shortened shows a text, or the start of a long one with the whole beside it.
func shortened(text string, quoted bool) Field {
	whole, opening := visible(text, true), ""
	if quoted {
		whole, opening = quote(whole), "“"
	}
	head, more := cut(text, maxShown)
	if more == "" {
		return Field{Value: whole}
	}
	return Field{Value: opening + visible(head, true) + more, Full: whole}
}

// cut returns up to most characters of text, and an ellipsis if there were more.
func cut(text string, most int) (head, more string) {
	for i := range text {
		if most--; most < 0 {
			return text[:i], ellipsis
		}
	}
	return text, ""
}

func quote(text string) string { return "“" + text + "”" }
