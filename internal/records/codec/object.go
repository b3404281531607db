package codec

import (
	"errors"

	"github.com/go-json-experiment/json"
)

// Object decodes a JSON object of any shape, such as a call's arguments. Its
// numbers are float64, which is exact for canonical arguments.
func Object(data []byte) (map[string]any, error) {
	// The decoder has a fast path for any, but not for a map of it.
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("not a JSON object")
	}
	return object, nil
}
