package hook

import (
	_ "embed" // for the ready cards
	"slices"
	"strings"
)

// readyCards has one entry of a config's tools to a paragraph.
//
//go:embed cards.yaml
var readyCards string

// Cards returns a config's whole `tools:` block for some hosts: cards for their
// shell, edit and write tools, and tier tap for any other tool. The hook's
// client needs "*" under both tools and redeems.
func Cards(hosts ...*Host) string {
	block := "tools:\n"
	for entry := range strings.SplitSeq(strings.TrimSpace(readyCards), "\n\n") {
		name, _, _ := strings.Cut(entry, ":")
		if slices.ContainsFunc(hosts, func(h *Host) bool { return slices.Contains(h.cards, name) }) {
			block += "  " + strings.ReplaceAll(entry, "\n", "\n  ") + "\n"
		}
	}
	return block + "  \"*\": {tier: tap}\n"
}
