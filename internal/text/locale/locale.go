// Package locale holds all wording that a person sees, by language.
//
// A catalogue is flat YAML, `key: text with {placeholders}`. The built-in ones
// are at catalogs/LANGUAGE/AREA.yaml, and an operator's folder adds to them or
// overrides them. Its text is plain: whoever shows it escapes it.
package locale

import (
	"maps"
	"strings"
	"sync"

	"golang.org/x/text/language"

	"github.com/argseal/argseal/internal/text/bidi"
)

const english = "en"

// Catalogs is every language of one tenant. A language is parsed on first use.
type Catalogs struct {
	// tags has the default language first.
	tags    []string
	byTag   map[string]func() *Catalog
	matcher func() language.Matcher
}

// Catalog is the wording in one language.
type Catalog struct {
	// Tag is the BCP 47 tag, and Direction is "ltr" or "rtl": HTML's lang and dir.
	Tag, Direction string
	// ModelTranslated is set if a language model wrote the text.
	ModelTranslated bool

	texts map[string]string
}

// Builtin returns the catalogues that ship with Argseal, with English as the default.
func Builtin() *Catalogs { return assemble(nil) }

// Tags lists the languages, the default first.
func (c *Catalogs) Tags() []string { return c.tags }

// For returns the best catalogue for the first preference that has one, or the
// default. A preference is a locale such as es-MX, an Accept-Language header, or "".
func (c *Catalogs) For(preferences ...string) *Catalog {
	for _, preference := range preferences {
		if tag := c.match(preference); tag != "" {
			return c.byTag[tag]()
		}
	}
	return c.byTag[c.tags[0]]()
}

func (c *Catalogs) match(preference string) string {
	const longest = 256
	if _, exact := c.byTag[preference]; exact || preference == "" {
		return preference
	}
	if len(preference) > longest {
		return ""
	}
	wanted, _, _ := language.ParseAcceptLanguage(preference)
	for _, tag := range wanted {
		if _, i, confidence := c.matcher().Match(tag); confidence >= language.High {
			return c.tags[i]
		}
	}
	return ""
}

func newMatcher(tags []string) func() language.Matcher {
	return sync.OnceValue(func() language.Matcher {
		parsed := make([]language.Tag, len(tags))
		for i, tag := range tags {
			parsed[i] = language.Make(tag)
		}
		return language.NewMatcher(parsed)
	})
}

// Texts returns a copy of all the wording, by key.
func (c *Catalog) Texts() map[string]string { return maps.Clone(c.texts) }

// Has reports whether the key exists.
func (c *Catalog) Has(key string) bool { return c.texts[key] != "" }

// Text returns the wording for key, with its placeholders filled from pairs of
// name and value. A value is never searched for placeholders itself, and is
// isolated as by [FillIsolated]. A key that the language lacks is in English,
// and an unknown key comes back as it is.
func (c *Catalog) Text(key string, pairs ...string) string {
	text, known := c.texts[key]
	if !known {
		return key
	}
	return FillIsolated(text, func(name string) (string, bool) {
		for i := 0; i+1 < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1], true
			}
		}
		return "", false
	})
}

// FillIsolated is [Fill] for a sentence that is shown as plain text. If any of it
// runs right to left, each value is isolated so that it keeps its own order.
func FillIsolated(text string, value func(name string) (string, bool)) string {
	if filled := Fill(text, value); !bidi.HasRTL(filled) {
		return filled
	}
	return Fill(text, func(name string) (string, bool) {
		found, ok := value(name)
		return bidi.Isolate(found), ok
	})
}

// Fill replaces each {name} in text for which value has an answer.
func Fill(text string, value func(name string) (string, bool)) string {
	if !strings.Contains(text, "{") {
		return text
	}
	var filled strings.Builder
	filled.Grow(2 * len(text))
	for {
		end := strings.IndexByte(text, '}')
		if end < 0 {
			filled.WriteString(text)
			return filled.String()
		}
		part, replacement := text[:end+1], ""
		if start := strings.LastIndexByte(part, '{'); start >= 0 {
			if found, ok := value(text[start+1 : end]); ok {
				part, replacement = text[:start], found
			}
		}
		filled.WriteString(part)
		filled.WriteString(replacement)
		text = text[end+1:]
	}
}
