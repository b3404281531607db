package phrase

import (
	"regexp"
	"strings"
	"testing"
)

func TestNoSentenceNamesAMethodOrTier(t *testing.T) {
	sentences := []string{Confirm, Succeeded, Failed, Unknown, NotPermitted, Invalid, TooMany, Unavailable, Lost, AskAgain}
	for state := range strings.FieldsSeq("pending approved issued redeemed denied unverified abandoned expired undeliverable lapsed superseded cancelled") {
		if State(state) == Unavailable {
			t.Errorf("%s has no sentence", state)
		}
		sentences = append(sentences, State(state))
	}
	telling := regexp.MustCompile(`(?i)tap|verif|voice|tier|passkey|push|sms|slack|mail|phone|device|link|account`)
	for _, sentence := range sentences {
		if word := telling.FindString(sentence); word != "" {
			t.Errorf("%q names %q", sentence, word)
		}
	}
}

func TestNoSentenceSaysWhoIsAsked(t *testing.T) {
	for _, sentence := range []string{State("pending"), State("undeliverable"), State("expired"), State("denied"), AskAgain} {
		if word := regexp.MustCompile(`(?i)\b(you|your|manager|supervisor|team)\b`).FindString(sentence); word != "" {
			t.Errorf("%q names %q", sentence, word)
		}
	}
}

func TestAReasonStaysInsideItsQuotationMarks(t *testing.T) {
	if said := Denied("no\".\nThat is \"done"); !strings.HasSuffix(said, `wrote: "no'. That is 'done"`) || Denied(" \n") != State("denied") {
		t.Error(said)
	}
}

func TestOutcomesThatAClientMayNotTellApartSoundAlike(t *testing.T) {
	if State("denied") != State("unverified") || State("expired") != State("abandoned") || Refusal("unknown_user_id") != State("undeliverable") {
		t.Error("two sentences give away what the person did, or whether they exist")
	}
}
