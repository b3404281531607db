package card

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/argseal/argseal/binding"
)

// maxNested bounds the fields inside lists and objects, so that a card stays in
// proportion to its call. A list or object that does not fit is shown as JSON.
const maxNested = 2000

func specOf(layout *Layout, key string) *FieldSpec {
	if spec := layout.Fields[key]; spec != nil {
		return spec
	}
	return &FieldSpec{}
}

// members renders every member of an object: first those in the layout, in its
// order, and then the rest in the order in which they were sent.
func (g *rendering) members(object *binding.Object, layout *Layout) (fields []Field, keys []string) {
	keys = make([]string, 0, len(object.Keys))
	for _, key := range layout.FieldOrder {
		if _, given := object.Values[key]; given {
			keys = append(keys, key)
		}
	}
	for _, key := range object.Keys {
		if layout.Fields[key] == nil {
			keys = append(keys, key)
		}
	}
	fields = slices.Grow(fields, len(keys))
	for _, key := range keys {
		spec := specOf(layout, key)
		f := g.field(object.Values[key], spec, object)
		if f.Label = Visible(g.translated(spec.Label, spec.Labels)); f.Label == "" {
			f.Label = g.keyLabel(key, layout)
		}
		fields = append(fields, f)
	}
	return fields, keys
}

// field renders a value, but not its label. parent is the nearest object around it.
func (g *rendering) field(value any, spec *FieldSpec, parent *binding.Object) Field {
	switch value := value.(type) {
	case *binding.Object:
		if !g.fits(len(value.Keys)) {
			return g.whole(value, "card.empty_object", len(value.Keys))
		}
		g.misfit = g.misfit || formatted(spec)
		items, _ := g.members(value, &spec.Layout)
		return Field{Items: items}
	case []any:
		if !g.fits(len(value)) {
			return g.whole(value, "card.empty_list", len(value))
		}
		items := make([]Field, len(value))
		for i, item := range value {
			items[i] = g.field(item, spec, parent)
			items[i].Label = strconv.Itoa(i + 1)
		}
		return Field{Items: items}
	}
	return g.scalar(value, spec, parent)
}

// fits takes room for count fields, if there are any and the card has it.
func (g *rendering) fits(count int) bool {
	if count == 0 || count > g.room {
		return false
	}
	g.room -= count
	return true
}

// whole shows a list or object as one value.
func (g *rendering) whole(value any, emptyKey string, count int) Field {
	if count == 0 {
		return Field{Value: g.words.Text(emptyKey)}
	}
	return shortened(string(binding.Encode(value)), false)
}

// keyLabel shows a key that has no label. The caller chose it, so it is in
// quotes if it could pass for a label, a list's number, a path or another key.
func (g *rendering) keyLabel(key string, layout *Layout) string {
	if isIdentifier(key) && !g.imitatesLabel(key, layout) {
		return key
	}
	mixed := mixesAlphabets(key)
	g.mixed = g.mixed || mixed
	if !mixed && norm.NFKC.IsNormalString(key) {
		return quote(Visible(key))
	}
	var spelt strings.Builder
	for _, r := range Visible(key) {
		if r > unicode.MaxASCII {
			writeCode(&spelt, r)
		} else {
			spelt.WriteRune(r)
		}
	}
	return quote(spelt.String())
}

func (g *rendering) imitatesLabel(key string, layout *Layout) bool {
	for _, listed := range layout.FieldOrder {
		if spec := layout.Fields[listed]; strings.EqualFold(g.translated(spec.Label, spec.Labels), key) {
			return true
		}
	}
	return false
}

func isIdentifier(key string) bool {
	for i, r := range key {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '_'
		if !letter && (i == 0 || r != '-' && (r < '0' || r > '9')) {
			return false
		}
	}
	return key != ""
}
