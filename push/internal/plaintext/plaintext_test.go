package plaintext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"Refund $240.00 on order 8821.": "Refund $240.00 on order 8821.",
		"two\r\n lines":                 "two lines",
		"see https://example.net/x":     "see https(:)//example(.)net/x",
		"www.ab.cd.example":             "www(.)ab(.)cd(.)example",
	} {
		if got := Inert(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("a.bc.de.fg.hi ://")
	f.Add(strings.Repeat("ض", 20))
	f.Fuzz(func(t *testing.T, text string) {
		if got := Clip(text, 16); len(got) > 16 || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("Clip(%q) = %q", text, got)
		}
		if got := Inert(text); domainDot.MatchString(got) || strings.Contains(got, "://") || strings.Contains(got, "\n") {
			t.Errorf("Inert(%q) = %q", text, got)
		}
	})
}
