package card

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/argseal/argseal/internal/text/locale"
)

// Narrate returns what an agent reads out for a spoken answer: the title, every
// argument and every fact. The client is given it, so it never holds the salt,
// and it leaves out the binding_message, which is the client's own words.
func (r *Renderer) Narrate(c *Card) string {
	words := r.catalogs.For(c.Locale)
	sentences := []string{words.Text("card.spoken.opening", "client", c.Client, "title", c.Title)}
	for _, f := range slices.Concat(c.Fields, c.Facts) {
		sentences = append(sentences, spoken(words, f)+".")
	}
	sentences = append(append(sentences, c.Warnings...), words.Text("card.spoken.question"))
	return strings.Join(sentences, " ")
}

func spoken(words *locale.Catalog, f Field) string {
	value := f.Value
	switch tail, masked := strings.CutPrefix(f.Value, mask); {
	case len(f.Items) > 0:
		items := make([]string, len(f.Items))
		for i, item := range f.Items {
			items[i] = spoken(words, item)
		}
		value = "(" + strings.Join(items, "; ") + ")"
	case f.Full == "":
	case masked && utf8.RuneCountInString(tail) == unmasked:
		value = words.Text("card.spoken.ending", "last4", tail)
	case strings.HasSuffix(f.Value, ellipsis):
		// A listener cannot open the rest.
		value = f.Full
	}
	return f.Label + ": " + strings.ReplaceAll(value, "↵\n", " ")
}
