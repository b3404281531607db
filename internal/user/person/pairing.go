package person

import (
	"maps"
	"time"
)

// Pair makes address the person's on a channel, or with "", leaves them none.
// A phone that loses its place counts as a removed device.
func (p *Profile) Pair(channel, address string, now time.Time) {
	if old := p.Pairings[channel]; old != "" && old != address {
		p.LastRemoval = now
	}
	pairings := map[string]string{}
	maps.Copy(pairings, p.Pairings)
	if pairings[channel] = address; address == "" {
		delete(pairings, channel)
	}
	p.Pairings = pairings
}
