// Package plaintext fits text to media that have limits, or that act on it. It does no I/O.
package plaintext

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Clip cuts text to at most limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	end := limit - len(mark)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

var domainDot = regexp.MustCompile(`([\pL\pN])\.(\pL{2})`)

// Inert returns an outsider's text on one line, with nothing in it that a mail or
// SMS reader would turn into a link beside the real one.
func Inert(text string) string {
	text = strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "://", "(:)//")
	// Matches cannot overlap, so a.bc.de takes two passes.
	return domainDot.ReplaceAllString(domainDot.ReplaceAllString(text, "$1(.)$2"), "$1(.)$2")
}
