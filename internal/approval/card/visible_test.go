package card_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/argseal/argseal/internal/approval/card"
)

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"Refund [draft] of 5 €", "مرحبًا بالعالم", "می\u200cخواهم", "שָׁלוֹם", "क्\u200dष र्\u200cय", "ශ්\u200dරී", "അവന്\u200d", "山田\u3000太郎", "葛\U000e0100城",
		"Tiếng Việt", "น้ำที่", "10\u00a0€", "👩🏽\u200d💻", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "🇪🇸", "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
	} {
		equal(t, card.Visible(text), text)
	}
}

func TestHiddenCharactersAreWrittenOut(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202eb\u2069":                  "a[U+202E]b[U+2069]",
		"pay\u200dpal\u00ad":              "pay[U+200D]pal[U+00AD]",
		"1\u200c0\ufe0f":                  "1[U+200C]0[U+FE0F]",
		"م\u200c\u200cم\u061c":            "م[U+200C][U+200C]م[U+061C]",
		"😀\ufe0f\ufe0f\u200d":             "😀\ufe0f[U+FE0F][U+200D]",
		"🏴\U000e0041\U000e007f":           "🏴[U+E0041][U+E007F]",
		"\u3164\u2800\ue000":              "[U+3164][U+2800][U+E000]",
		"a\n\t\x00\x7f\u2028":             "a[U+000A][U+0009][U+0000][U+007F][U+2028]",
		"a\u00a0":                         "a[U+00A0]",
		"[U+202E]\xff":                    "[U+005B]U+202E][U+FFFD]",
		"e" + strings.Repeat("\u0301", 5): "e\u0301\u0301\u0301\u0301[U+0301]",
	} {
		equal(t, card.Visible(text), want)
	}
}

// FuzzVisible checks that no control gets through, and that the text can be read back.
func FuzzVisible(f *testing.F) {
	for _, seed := range []string{"plain", "[U+0041]", "[\u200bU+", "می\u200cخواهم\u202e", "❤\ufe0f\u200d🔥\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown := card.Visible(text)
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("%q shows as %q", text, shown)
		}
		parts := strings.Split(shown, "[U+")
		for i, part := range parts[1:] {
			code, rest, _ := strings.Cut(part, "]")
			r, _ := strconv.ParseInt(code, 16, 32)
			parts[i+1] = string(rune(r)) + rest
		}
		if back := strings.Join(parts, ""); utf8.ValidString(text) && back != text {
			t.Fatalf("%q shows as %q, which reads as %q", text, shown, back)
		}
	})
}
