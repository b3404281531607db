// Package codec is the one JSON encoding of everything that Argseal stores.
package codec

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Invalid UTF-8 in a stray header must not make a record unwritable; it is
// stored as U+FFFD. Stored values are our own, so they hold no repeated names.
var options = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Encode returns the stored form of v.
func Encode[T any](v *T) ([]byte, error) {
	data, err := json.Marshal(v, options)
	if err != nil {
		return nil, fmt.Errorf("encode %T: %w", v, err)
	}
	return data, nil
}

// Decode reads a stored value. A missing one, with no data, is the zero value.
func Decode[T any](data []byte) (*T, error) {
	v := new(T)
	if data == nil {
		return v, nil
	}
	if err := json.Unmarshal(data, v, options); err != nil {
		return nil, fmt.Errorf("decode stored %T: %w", v, err)
	}
	return v, nil
}
