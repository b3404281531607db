package locale

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"golang.org/x/text/language"
)

//go:embed catalogs
var embedded embed.FS

// translatorKey says who wrote a language's text: "model", or anything else.
const translatorKey = "language.translator"

func builtinTags() []string {
	folders, _ := embedded.ReadDir("catalogs")
	tags := make([]string, len(folders))
	for i, folder := range folders {
		tags[i] = folder.Name()
	}
	return tags
}

// builtin merges the files of one language. The tests see to it that they have no faults.
func builtin(tag string) (*wording, []Fault) {
	w := newWording()
	var faults []Fault
	names, _ := fs.Glob(embedded, "catalogs/"+tag+"/*.yaml")
	for _, name := range names {
		text, _ := embedded.ReadFile(name)
		faults = append(faults, w.read(name, text)...)
	}
	return w, faults
}

// assemble lays the operator's wording, by tag, over the built-in.
func assemble(added map[string]*wording) *Catalogs {
	var c *Catalogs
	byTag := map[string]func() *Catalog{}
	for _, tag := range slices.AppendSeq(builtinTags(), maps.Keys(added)) {
		byTag[tag] = sync.OnceValue(func() *Catalog { return c.build(tag, added[tag]) })
	}
	c = ordered(english, byTag)
	return c
}

func ordered(first string, byTag map[string]func() *Catalog) *Catalogs {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(byTag)), func(tag string) bool { return tag == first })
	tags := append([]string{first}, others...)
	return &Catalogs{tags: tags, byTag: byTag, matcher: newMatcher(tags)}
}

func (c *Catalogs) build(tag string, added *wording) *Catalog {
	texts := map[string]string{}
	if tag != english {
		texts = maps.Clone(c.byTag[c.parent(tag)]().texts)
	}
	own, _ := builtin(tag)
	maps.Copy(texts, own.texts)
	if added != nil {
		maps.Copy(texts, added.texts)
	}
	return &Catalog{Tag: tag, Direction: direction(tag), ModelTranslated: texts[translatorKey] == "model", texts: texts}
}

// parent returns the language that fills the gaps of another: es for es-MX, and English for es.
func (c *Catalogs) parent(tag string) string {
	for t := language.Make(tag).Parent(); !t.IsRoot(); t = t.Parent() {
		if _, known := c.byTag[t.String()]; known {
			return t.String()
		}
	}
	return english
}

func direction(tag string) string {
	switch script, _ := language.Make(tag).Script(); script.String() {
	case "Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa":
		return "rtl"
	}
	return "ltr"
}
