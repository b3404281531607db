// Package tier names what a call needs before it may run.
package tier

import (
	"fmt"
	"strings"
)

// Tier is ordered: a greater tier asks more of the person. The zero value is
// unset, and nothing satisfies it.
type Tier uint8

// The tiers, lowest first.
const (
	None Tier = iota + 1
	Voice
	Tap
	Verify
)

const acrPrefix = "urn:argseal:"

var names = [...]string{"", "none", "voice", "tap", "verify"}

func (t Tier) String() string { return names[t] }

// ACR is the tier as an authentication context class reference.
func (t Tier) ACR() string { return acrPrefix + t.String() }

// FromACR returns the tier that acr names, if it names one.
func FromACR(acr string) (Tier, bool) {
	for t := None; t <= Verify; t++ {
		if t.ACR() == acr {
			return t, true
		}
	}
	return 0, false
}

// MarshalText writes the tier's name.
func (t Tier) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a tier's name in any letter case.
func (t *Tier) UnmarshalText(text []byte) error {
	for known := None; known <= Verify; known++ {
		if strings.EqualFold(string(text), known.String()) {
			*t = known
			return nil
		}
	}
	return fmt.Errorf("%q is not a tier; write none, voice, tap or verify", text)
}
