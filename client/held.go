package client

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
)

// decodeHeld reads held arguments into a tool's type. If they hold a whole
// number that a float64 could round, numbers in an `any` become json.Number.
func decodeHeld[A any](args []byte, held *A) error {
	decoder := json.NewDecoder(bytes.NewReader(args))
	if hasLongNumber(args) {
		decoder.UseNumber()
	}
	return decoder.Decode(held)
}

func hasLongNumber(args []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if number, ok := token.(json.Number); ok && !strings.Contains(number.String(), "e") {
			if float, _ := number.Float64(); math.Abs(float) >= 1<<53 {
				return true
			}
		}
	}
}
