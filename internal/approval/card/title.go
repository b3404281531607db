package card

import (
	"slices"
	"strings"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/text/locale"
)

// maxInTitle is how many characters of one value a title holds. The fields have the rest.
const maxInTitle = 60

// title fills the entry's title. fields are the arguments as rendered, and keys their keys.
func (g *rendering) title(entry *Template, fields []Field, keys []string) string {
	template := g.translated(entry.Title, entry.Titles)
	if template == "" {
		return g.words.Text("card.title.tool", "tool", Visible(g.in.Call.Tool))
	}
	return locale.Fill(strings.TrimSpace(template), func(path string) (string, bool) {
		if path == "@tool" {
			return Visible(g.in.Call.Tool), true
		}
		value, spec, parent, found := g.find(path, &entry.Layout)
		if !found {
			return g.words.Text("card.missing"), true
		}
		// A title reads as a sentence, so the text "8821" goes without its quotes.
		if text, isText := value.(string); isText && !formatted(spec) && strings.TrimSpace(text) != "" {
			head, more := cut(text, maxInTitle)
			return Visible(head) + more, true
		}
		if i := slices.Index(keys, path); i >= 0 && !strings.Contains(path, ".") {
			return brief(fields[i]), true
		}
		return brief(g.field(value, spec, parent)), true
	})
}

// find follows a path such as payee.name. A dot always steps down, so a key
// with a dot in it cannot stand in for the nested value.
func (g *rendering) find(path string, layout *Layout) (value any, spec *FieldSpec, parent *binding.Object, found bool) {
	value = g.args
	for key := range strings.SplitSeq(path, ".") {
		if parent, found = value.(*binding.Object); !found {
			return nil, nil, nil, false
		}
		if value, found = parent.Values[key]; !found {
			return nil, nil, nil, false
		}
		spec = specOf(layout, key)
		layout = &spec.Layout
	}
	return value, spec, parent, true
}

// brief puts a field's values on one short line.
func brief(f Field) string {
	if len(f.Items) == 0 {
		head, more := cut(strings.ReplaceAll(f.Value, "\n", ""), maxInTitle)
		return head + more
	}
	// Only whole items are left out, so that no amount is cut short.
	text := brief(f.Items[0])
	for _, item := range f.Items[1:] {
		if len(text) > maxInTitle {
			return text + ", " + ellipsis
		}
		text += ", " + brief(item)
	}
	return text
}
