package config

import (
	"runtime"
	"strings"
	"testing"
)

// It counts all that is allocated, which is more than is ever held.
func TestALargeFaultyFileIsRefusedInLittleMemory(t *testing.T) {
	const issuer, size = "issuer: http://localhost\n", 15 << 20
	fill := func(item string) string { return strings.Repeat(item, size/len(item)) }
	for name, c := range map[string]struct {
		text, fault string
		mostMiB     uint64
	}{
		"a flat list":            {issuer + "users: [" + fill("a,") + "]", "over 500,000", 1},
		"unknown keys":           {issuer + "users:\n" + fill("- a: b\n"), "over 500,000", 1},
		"wrong items, in bounds": {issuer + "clients: [" + strings.Repeat("a,", 50_000) + "]", "needs keys and values", 30},
	} {
		text := []byte(c.text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse("a.yaml", text)
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; err == nil || !strings.Contains(err.Error(), c.fault) || used > c.mostMiB {
			t.Errorf("%s took %d MiB, and gave %.200v", name, used, err)
		}
	}
}
