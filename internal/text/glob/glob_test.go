package glob

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzMatchAgreesWithARegularExpression(f *testing.F) {
	for _, seed := range [][2]string{{"*", ""}, {"get_*", "get_a/b"}, {"get_*", "forget_a"}, {"a*a", "a"}, {"*b*c", "abcbc"}, {"a.b", "axb"}, {"refund", "refunds"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		oracle, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil || strings.ContainsRune(pattern+name, '\ufffd') {
			t.Skip("not text")
		}
		if got := Match(pattern, name); got != oracle.MatchString(name) {
			t.Errorf("Match(%q, %q) = %v", pattern, name, got)
		}
	})
}
