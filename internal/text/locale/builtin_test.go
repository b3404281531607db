package locale

import "testing"

func TestEveryLanguageHasEveryKeyAndTheSamePlaceholders(t *testing.T) {
	reference, _ := builtin(english)
	for _, tag := range builtinTags() {
		w, faults := builtin(tag)
		for _, fault := range append(faults, w.compare(reference)...) {
			t.Errorf("%s:%d: %s %s", fault.File, fault.Line, fault.Key, fault.Problem)
		}
		for key := range reference.texts {
			if w.texts[key] == "" {
				t.Errorf("%s lacks %s", tag, key)
			}
		}
	}
}

func TestBestMatch(t *testing.T) {
	catalogs := Builtin()
	for preference, want := range map[string]string{
		"": "en", "es": "es", "ES": "es", "es-MX": "es", "es_AR": "es", "ar-EG": "ar", "en-GB": "en",
		"ja": "en", "not a locale": "en", "ja, ar;q=0.8, en;q=0.5": "ar",
	} {
		if got := catalogs.For(preference).Tag; got != want {
			t.Errorf("For(%q) = %s, want %s", preference, got, want)
		}
	}
	if got := catalogs.For("", "ja", "ar"); got.Direction != "rtl" || !got.ModelTranslated {
		t.Errorf("Arabic is %s, model-translated %t", got.Direction, got.ModelTranslated)
	}
	if got := catalogs.For("en"); got.Direction != "ltr" || got.ModelTranslated {
		t.Errorf("English is %s, model-translated %t", got.Direction, got.ModelTranslated)
	}
}

func TestAValueIsNotSearchedForPlaceholders(t *testing.T) {
	c := &Catalog{texts: map[string]string{"k": "{a} and {b}, {c} {"}}
	if got := c.Text("k", "a", "{b}", "b", "two"); got != "{b} and two, {c} {" {
		t.Errorf("got %q", got)
	}
}
