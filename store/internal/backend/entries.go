package backend

import (
	"slices"

	"github.com/argseal/argseal/store"
)

// Distinct drops every entry whose id has come before.
func Distinct(entries []store.Entry) []store.Entry {
	if len(entries) < 2 {
		return entries
	}
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(e store.Entry) bool {
		again := seen[e.ID]
		seen[e.ID] = true
		return again
	})
}
