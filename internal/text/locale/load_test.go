package locale

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAnOperatorAddsAndOverridesLanguages(t *testing.T) {
	catalogs, faults, err := Load(folder(t, map[string]string{
		"FR.YML":       "\ufeffcard.title.tool: Lancer {tool}\r\n",
		"he/card.yaml": "card.missing: חסר",
		"es_mx.yaml":   "card.missing: (falta)",
		"en.yaml":      "card.title.plain: Is this you?",
		"README.md":    "not a catalogue",
		".fr.yaml":     "an editor's [leftover",
	}))
	if err != nil || faults != nil {
		t.Fatal(err, faults)
	}
	for _, c := range []struct{ locale, key, want string }{
		{"fr-CA", "card.title.tool", "Lancer x"},
		{"fr", "card.title.plain", "Is this you?"},
		{"es-MX", "card.missing", "(falta)"},
		{"es-MX", "card.title.tool", "Ejecutar x"},
		{"es", "card.missing", "(sin indicar)"},
		{"he", "card.missing", "חסר"},
	} {
		if got := catalogs.For(c.locale).Text(c.key, "tool", "x"); got != c.want {
			t.Errorf("%s in %s is %q, want %q", c.key, c.locale, got, c.want)
		}
	}
	if he := catalogs.For("he"); he.Direction != "rtl" || he.ModelTranslated {
		t.Errorf("Hebrew is %s, model-translated %t", he.Direction, he.ModelTranslated)
	}
	french, err := catalogs.WithDefault("fr")
	if err != nil || french.For("ja").Tag != "fr" || french.For("en-US").Tag != "en" {
		t.Errorf("with French as the default: %v, %v", french.Tags(), err)
	}
	if _, err := catalogs.WithDefault("ja"); err == nil {
		t.Error("a default with no catalogue was accepted")
	}
}

func TestFaultsNameTheFileAndLine(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"fr.yaml", "card.missing: a\ncard.mising: b", "fr.yaml:2: is not a known key"},
		{"fr.yaml", "\ncard.title.tool: Lancer {outil}", "fr.yaml:2: must have the same {placeholders}"},
		{"fr.yaml", "card.missing: a\ncard.missing: b", "fr.yaml:2: is already set"},
		{"fr.yaml", "card:\n  missing: a", "fr.yaml:1: needs text here"},
		{"fr.yaml", "card.missing:", "fr.yaml:1: is empty"},
		{"fr.yaml", "card.missing: a\ncard.null: a: b", "fr.yaml:2: not valid YAML"},
		{"fr.yaml", "\ncard.missing: d\xe9j\xe0", "fr.yaml:2: this line is not UTF-8"},
		{"fr.yaml", "- a", "fr.yaml:1: this is not a catalogue"},
		{"french.yaml", "card.missing: a", `french.yaml:1: "french" is not a language tag`},
	} {
		_, faults, _ := Load(folder(t, map[string]string{c.name: c.text}))
		if len(faults) != 1 || !strings.Contains(fmt.Sprintf("%s:%d: %s", faults[0].File, faults[0].Line, faults[0].Problem), c.want) {
			t.Errorf("%q: %v; want %s", c.text, faults, c.want)
		}
	}
}

func FuzzCatalog(f *testing.F) {
	for _, seed := range []string{"a: b {c}", "a: &x b\nc: *x\n---\n", "{a: [}", "}{ {{a}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, fault := range newWording().read("f.yaml", []byte(text)) {
			if fault.Line < 1 || fault.Problem == "" {
				t.Errorf("%q gives %+v", text, fault)
			}
		}
		if same := Fill(text, func(name string) (string, bool) { return "{" + name + "}", true }); same != text {
			t.Errorf("%q became %q", text, same)
		}
	})
}
