package card

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/text/locale"
)

// Renderer makes the cards of one tenant.
type Renderer struct {
	catalogs *locale.Catalogs
	// zones holds a *time.Location for each IANA name that has been used.
	zones sync.Map
}

// NewRenderer returns a renderer that takes its wording from catalogs.
func NewRenderer(catalogs *locale.Catalogs) *Renderer { return &Renderer{catalogs: catalogs} }

// rendering is the making of one card.
type rendering struct {
	*Renderer
	in    *Input
	words *locale.Catalog
	args  *binding.Object
	// room is how many more nested fields the card may have.
	room int
	// misfit and mixed are set by a value that does not fit its format, or that mixes alphabets.
	misfit, mixed bool
}

// Render returns a card with a fresh salt, and its digest.
func (r *Renderer) Render(in Input) (*Card, string, error) {
	g := &rendering{Renderer: r, in: &in, words: r.catalogs.For(in.Locale), room: maxNested}
	c := &Card{Salt: rand.Text(), Locale: g.words.Tag, Client: Visible(in.Client), Message: Visible(in.Message)}
	for _, scope := range in.Scopes {
		c.Scopes = append(c.Scopes, Visible(scope))
	}
	if in.Call == nil {
		c.Title = g.words.Text("card.title.plain")
	} else if err := g.call(c); err != nil {
		return nil, "", err
	}
	c.Warnings, c.User = g.warnings(), in.User
	c.Permit = g.permit(c)
	digest, err := c.Digest()
	return c, digest, err
}

func (g *rendering) call(c *Card) (err error) {
	if g.args, err = g.in.Call.Arguments(); err != nil {
		return fmt.Errorf("read the held arguments: %w", err)
	}
	entry := cmp.Or(g.in.Template, &Template{})
	c.Tool = Visible(g.in.Call.Tool)
	var keys []string
	c.Fields, keys = g.members(g.args, &entry.Layout)
	c.Title = g.title(entry, c.Fields, keys)
	c.Facts = g.facts()
	return nil
}

func (g *rendering) facts() (facts []Field) {
	if described := g.in.Description; described != nil {
		for _, fact := range described.Facts {
			facts = append(facts, Field{Label: Visible(fact.Label), Value: visible(fact.Value, true)})
		}
	}
	for _, bound := range [...]struct{ key, value string }{
		{"card.resource", g.in.Call.Resource}, {"card.revision", g.in.Call.Revision}, {"card.version", g.in.Call.Version},
	} {
		if bound.value != "" {
			facts = append(facts, Field{Label: g.words.Text(bound.key), Value: Visible(bound.value)})
		}
	}
	return facts
}

func (g *rendering) warnings() (warnings []string) {
	for _, warning := range [...]struct {
		key     string
		applies bool
	}{{"card.warning.repeat", g.in.Repeat}, {"card.warning.misfit", g.misfit}, {"card.warning.mixed", g.mixed}} {
		if warning.applies {
			warnings = append(warnings, g.words.Text(warning.key))
		}
	}
	return warnings
}

// translated returns the operator's text for the card's language, or else the plain one.
func (g *rendering) translated(plain string, byTag map[string]string) string {
	base, _, _ := strings.Cut(g.words.Tag, "-")
	return cmp.Or(byTag[g.words.Tag], byTag[base], plain)
}
