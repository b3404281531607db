// Package search matches text as staff type it: words in any order, whatever
// their case and accents.
package search

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Words is what is searched for.
type Words []string

// For returns the words of a search.
func For(text string) Words { return strings.Fields(fold(text)) }

// In reports whether each word is part of one of the texts.
func (w Words) In(texts ...string) bool {
	all := fold(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(w, func(word string) bool { return !strings.Contains(all, word) })
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}
