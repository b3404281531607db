package speech

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/text/locale"
)

func wordsIn(language string) Words {
	return Speaker{Catalogs: locale.Builtin()}.To(httptest.NewRequest(http.MethodGet, "/", nil), language)
}

func TestEverySentenceIsInTheCatalogue(t *testing.T) {
	sentences := []string{
		phrase.Confirm, phrase.Succeeded, phrase.Failed, phrase.Unknown, phrase.NotPermitted, phrase.Halted, phrase.Invalid,
		phrase.TooMany, phrase.TooFew, phrase.OverQuota, phrase.Unavailable, phrase.AskAgain, phrase.Lost, phrase.Unapproved, phrase.Device,
		phrase.SignIn, phrase.NoCallerID, phrase.SignedIn, phrase.Further, phrase.Unchecked, phrase.Code("already_redeemed"),
	}
	for state := range strings.FieldsSeq("pending approved redeemed denied expired undeliverable lapsed superseded cancelled") {
		sentences = append(sentences, phrase.State(state))
	}
	for _, sentence := range sentences {
		if wordsIn("en").Say(sentence) != sentence || wordsIn("es").Say(sentence) == sentence {
			t.Errorf("the catalogue lacks %q", sentence)
		}
	}
	english := wordsIn("en")
	if english.Denied(`a "b"`) != phrase.Denied(`a "b"`) || english.WithCode(phrase.State("pending"), "12") != phrase.Pending("12") {
		t.Error("the libraries' own sentences differ from the catalogue's")
	}
}

func TestASentenceHasNoMarksThatOnlyAScreenNeeds(t *testing.T) {
	if said := wordsIn("ar").WithCode("", "1234"); !strings.HasSuffix(said, " 1 2 3 4.") {
		t.Errorf("%q", said)
	}
}
