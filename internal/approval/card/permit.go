package card

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/binding"
)

// Permit is what a person can allow in advance, beside the call on the card.
type Permit struct {
	For time.Duration
	// Uses includes the call on the card.
	Uses int
	// Same has the arguments that must not change, and Total a decimal bound on the sum of others.
	Same           []string
	Total          map[string]string
	InConversation bool
}

// PermitText is a permit in words.
type PermitText struct {
	// Covers says exactly what it allows, a sentence to a line.
	Covers []string `json:"covers"`
	// Label is the text of the button that approves and grants it.
	Label string `json:"label"`
}

// Language returns the tag of the catalogue that a locale picks.
func (r *Renderer) Language(locale string) string { return r.catalogs.For(locale).Tag }

// permit says exactly what the permit on offer covers.
func (g *rendering) permit(c *Card) *PermitText {
	p := g.in.Permit
	if p == nil {
		return nil
	}
	lines := []string{g.words.Text("card.permit.calls", "time", g.duration(p.For), "client", c.Client, "count", strconv.Itoa(p.Uses-1), "tool", c.Tool)}
	if g.in.Call.Resource != "" {
		lines = append(lines, g.words.Text("card.permit.resource", "resource", Visible(g.in.Call.Resource)))
	}
	if p.InConversation {
		lines = append(lines, g.words.Text("card.permit.conversation"))
	}
	for _, key := range p.Same {
		lines = append(lines, g.words.Text("card.permit.same", "label", g.alone(key, g.args.Values[key]).Label))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Total)) {
		// The config has checked that it is a number.
		total, _ := strconv.ParseFloat(p.Total[key], 64)
		most := g.alone(key, total)
		lines = append(lines, g.words.Text("card.permit.total", "label", most.Label, "total", most.Value))
	}
	return &PermitText{append(lines, g.words.Text("card.permit.others")), g.words.Text("card.permit.label", "time", g.duration(p.For))}
}

// alone returns how the card would show one argument if it had this value.
func (g *rendering) alone(key string, value any) Field {
	args := &binding.Object{Keys: g.args.Keys, Values: maps.Clone(g.args.Values)}
	args.Values[key] = value
	other := *g
	other.args, other.room = args, 0
	fields, keys := other.members(args, &cmp.Or(g.in.Template, &Template{}).Layout)
	if i := slices.Index(keys, key); i >= 0 {
		return fields[i]
	}
	return Field{Label: Visible(key), Value: string(binding.Encode(value))}
}

func (g *rendering) duration(d time.Duration) string {
	key, unit := "prompt.seconds", time.Second
	switch {
	case d%time.Hour == 0:
		key, unit = "prompt.hours", time.Hour
	case d%time.Minute == 0:
		key, unit = "prompt.minutes", time.Minute
	}
	return g.words.Text(key, "count", strconv.Itoa(int(d/unit)))
}
