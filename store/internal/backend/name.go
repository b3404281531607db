package backend

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// NameOf returns the short name that keeps an issuer's data apart by default.
func NameOf(issuer string) string {
	sum := sha256.Sum256([]byte(strings.TrimSuffix(issuer, "/")))
	return hex.EncodeToString(sum[:6])
}

// NamesOneOf reports whether name is that of any of the issuers.
func NamesOneOf(name string, issuers []string) bool {
	return slices.ContainsFunc(issuers, func(issuer string) bool { return NameOf(issuer) == name })
}
