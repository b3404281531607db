package bidi_test

import (
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/text/bidi"
)

var spelt = strings.NewReplacer(bidi.Auto, "<", bidi.LeftToRight, "[", bidi.End, ">")

func TestWhatIsIsolated(t *testing.T) {
	for _, c := range []struct {
		apply      func(string) string
		text, want string
	}{
		{bidi.Isolate, "112-4455", "<112-4455>"},
		{bidi.Isolate, "240", "240"},
		{bidi.Isolate, "a\n\n-5", "<a>\n\n<-5>"},
		{bidi.Isolate, "طلب 112-4455", "<طلب [112-4455>>"},
		{bidi.Numbers, "order 112-4455", "order 112-4455"},
		{bidi.Numbers, "اتصل +1 (202) 555-0123.", "اتصل [+1 (202) 555-0123>."},
		{bidi.Numbers, "(رصيد -5.00 USD) و 7", "(رصيد [-5.00 USD>) و 7"},
		{bidi.Numbers, "ב-2027", "ב-2027"},
		{bidi.Words, `a = "שלום לך" - ב + 1`, `a = "<שלום לך>" - <ב> + 1`},
	} {
		got := c.apply(c.text)
		if spelt.Replace(got) != c.want || bidi.Strip(got) != c.text {
			t.Errorf("%q became %q, want %q", c.text, spelt.Replace(got), c.want)
		}
	}
}
