package binding

import (
	"bytes"
	"strconv"
)

// survives reports whether a JSON number keeps its exact decimal value when it
// is read as a float64 and written in the shortest form. It compares digits and
// does no arithmetic on them, so 1e999999999 costs no more than 1e9.
func survives(number []byte) bool {
	// A float64 holds any 15 decimal digits.
	const alwaysExact = 15
	if len(number) <= alwaysExact && !bytes.ContainsAny(number, "eE") {
		return true
	}
	written, ok := parseDecimal(number)
	if !ok || written.digits == "" {
		return ok
	}
	value, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return false
	}
	shortest, _ := parseDecimal(strconv.AppendFloat(nil, value, 'e', -1, 64))
	return written == shortest
}

// decimal is a magnitude: 0.digits × 10^point, with no zero at either end of
// digits. Zero has no digits.
type decimal struct {
	digits string
	point  int64
}

// parseDecimal reports false for an exponent far beyond any float64.
func parseDecimal(number []byte) (decimal, bool) {
	mantissa, exponent := bytes.TrimPrefix(number, []byte("-")), []byte("0")
	if i := bytes.IndexAny(mantissa, "eE"); i >= 0 {
		mantissa, exponent = mantissa[:i], mantissa[i+1:]
	}
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	digits := bytes.TrimLeft(append(bytes.Clone(whole), fraction...), "0")
	if len(digits) == 0 {
		return decimal{}, true
	}
	shift, err := strconv.ParseInt(string(exponent), 10, 32)
	return decimal{string(bytes.TrimRight(digits, "0")), int64(len(digits)-len(fraction)) + shift}, err == nil
}
