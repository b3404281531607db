package binding

import (
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a decoded JSON object that remembers the order of its keys. It is
// shared, so callers only read it.
//
// A value is a string, float64, bool, nil, []any or *Object. A whole number of
// up to 20 digits, from 2^53 up or from -2^53 down, is a [json.Number], since a
// float64 cannot tell it from its neighbours.
type Object struct {
	Keys   []string
	Values map[string]any
}

// Encode writes a value of an [Object] as compact JSON. Strings and numbers are
// spelt as in the canonical form, and keys keep their order.
func Encode(value any) []byte { return appendValue(nil, value) }

func appendValue(text []byte, value any) []byte {
	switch value := value.(type) {
	case *Object:
		text = append(text, '{')
		for i, key := range value.Keys {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendValue(append(appendValue(text, key), ':'), value.Values[key])
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for i, item := range value {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendValue(text, item)
		}
		return append(text, ']')
	case string:
		// The only error is invalid UTF-8, which the parser has refused.
		text, _ = jsontext.AppendQuote(text, value)
		return text
	case float64:
		return jsontext.AppendFloat(text, value, 64)
	case json.Number:
		return append(text, value...)
	case bool:
		return strconv.AppendBool(text, value)
	}
	return append(text, "null"...)
}
