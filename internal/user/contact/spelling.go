package contact

import (
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// ASCIIDomain returns an e-mail address with its domain in punycode. An address
// that has no such form is returned as it is.
func ASCIIDomain(address string) string { return withDomain(address, idna.Lookup.ToASCII) }

func withDomain(address string, respell func(string) (string, error)) string {
	local, domain, found := strings.Cut(address, "@")
	if respelt, err := respell(domain); found && err == nil && !strings.EqualFold(respelt, domain) {
		return local + "@" + respelt
	}
	return address
}

// EmailSpellings returns the ways in which a directory may have written one
// address: as it is, and with its domain in punycode and in Unicode.
func EmailSpellings(address string) []string {
	spellings := []string{ASCIIDomain(address), withDomain(address, idna.Lookup.ToUnicode)}
	if spellings = slices.Compact(spellings); !slices.Contains(spellings, address) {
		spellings = append(spellings, address)
	}
	return spellings
}

// PhoneSpellings is the same for a number in E.164. An Argentine mobile number
// has a 9 after the country code, which caller ID and local forms leave out.
func PhoneSpellings(number string) []string {
	if national, argentine := strings.CutPrefix(number, "+54"); argentine {
		national = strings.TrimPrefix(national, "9")
		return []string{"+549" + national, "+54" + national}
	}
	return []string{number}
}
