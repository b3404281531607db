package audit

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Sealing and searching want a few members of every event, and decoding each
// body would take most of their time. These helpers step through the compact
// JSON that Argseal itself wrote. They validate nothing: on other text they
// give nonsense, but do not fail.

// members yields the name and the text of each member of an object.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := 1; at < len(object) && object[at] == '"'; {
			colon := endOfString(object, at)
			if colon >= len(object) {
				return
			}
			end := endOfValue(object, colon+1)
			if !yield(object[at+1:colon-1], object[colon+1:end]) {
				return
			}
			at = end + 1
		}
	}
}

// member returns the text of one member, or nil.
func member(object []byte, name string) []byte {
	for found, value := range members(object) {
		if string(found) == name {
			return value
		}
	}
	return nil
}

func endOfString(text []byte, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

func endOfValue(text []byte, start int) int {
	depth := 0
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = endOfString(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}

// plain returns a string's own text, and any other value as it is written.
func plain(value []byte) string {
	if !bytes.HasPrefix(value, []byte{'"'}) {
		return string(value)
	}
	var room [64]byte
	text, _ := jsontext.AppendUnquote(room[:0], value)
	return string(text)
}

func quoted[Text ~string | ~[]byte](text Text) []byte {
	// The only error is invalid UTF-8, which is written as U+FFFD all the same.
	value, _ := jsontext.AppendQuote(nil, text)
	return value
}

// object is a JSON object that is being written.
type object []byte

func (o object) with(name string, value []byte) object {
	if len(o) == 0 {
		o = append(o, '{')
	} else {
		o = append(o, ',')
	}
	return append(append(append(append(o, '"'), name...), '"', ':'), value...)
}

// withAll adds the members of another object.
func (o object) withAll(other []byte) object {
	if len(other) <= len("{}") {
		return o
	}
	return append(append(o, ','), other[1:len(other)-1]...)
}

func (o object) done() []byte {
	if len(o) == 0 {
		o = append(o, '{')
	}
	return append(o, '}')
}
