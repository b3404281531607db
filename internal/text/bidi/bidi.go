// Package bidi keeps a value in its own order beside right-to-left text. Left
// alone, an Arabic sentence draws 112-4455-9087 as 9087-4455-112, and moves a
// minus sign to the other end of its number.
package bidi

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// Unicode's isolates. Text between an opening one and End is laid out by itself.
const (
	// Auto takes its direction from the first letter inside it.
	Auto        = "\u2068"
	LeftToRight = "\u2066"
	End         = "\u2069"
)

// HasRTL reports whether text has a character that is written right to left.
func HasRTL(text string) bool { return strings.ContainsFunc(text, isRTL) }

func isRTL(r rune) bool {
	const firstHebrew = '\u0590'
	if r < firstHebrew {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL || properties.Class() == bidi.AN
}

// Isolate returns a value that the text around it cannot reorder. Each line is
// isolated by itself, since a line break ends an isolate.
func Isolate(value string) string {
	lines := strings.Split(value, "\n")
	for i, line := range lines {
		// Digits alone read the same in both directions.
		if strings.Trim(line, "0123456789") != "" {
			lines[i] = Auto + Numbers(line) + End
		}
	}
	return strings.Join(lines, "\n")
}

// latinRun is a stretch of Latin letters and digits, with the signs that belong
// to an amount, an id, a date or a phone number.
var latinRun = regexp.MustCompile(`[-+−$€£¥#]*` + unit + `(?:[-+−.,:/_@#$€£¥%*=&? \x{a0}]*` + unit + `)*[%$€£¥]?`)

const unit = `(?:[\p{Latin}0-9]|\([0-9]+\))`

// Numbers isolates the ids, dates and phone numbers inside a right-to-left text.
// It returns any other text as it is.
func Numbers(text string) string {
	if !HasRTL(text) {
		return text
	}
	var isolated strings.Builder
	done := 0
	for _, match := range latinRun.FindAllStringIndex(text, -1) {
		start, end := match[0], match[1]
		// A hyphen that joins a prefix to a number, as Hebrew does, is no minus sign.
		if before, _ := utf8.DecodeLastRuneInString(text[:start]); text[start] == '-' && unicode.IsLetter(before) {
			start++
		}
		if run := text[start:end]; strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != "" {
			isolated.WriteString(text[done:start] + LeftToRight + run + End)
			done = end
		}
	}
	return isolated.String() + text[done:]
}

// Words isolates each stretch of right-to-left words, so that a line of code
// keeps its operands and signs in the order in which a computer reads them.
func Words(line string) string {
	var isolated strings.Builder
	for {
		start := strings.IndexFunc(line, isRTL)
		if start < 0 {
			return isolated.String() + line
		}
		rest := strings.TrimLeftFunc(line[start:], func(r rune) bool {
			return isRTL(r) || r == ' ' || unicode.In(r, unicode.Mark, unicode.Join_Control)
		})
		words := strings.TrimRight(line[start:len(line)-len(rest)], " ")
		isolated.WriteString(line[:start] + Auto + words + End)
		line = line[start+len(words):]
	}
}

var stripper = strings.NewReplacer(Auto, "", LeftToRight, "", End, "")

// Strip removes the isolates, for text that is spoken or compared.
func Strip(text string) string { return stripper.Replace(text) }
