package card_test

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/text/bidi"
	"github.com/argseal/argseal/internal/text/locale"
)

// FuzzRender checks that any call gets a card with every argument, and no control character.
func FuzzRender(f *testing.F) {
	for _, seed := range []string{refundArgs, `{"amount":[1e-9,"1.",{}],"currency":"kwd","at":"2027-01-01T00:00:00Z"}`, `{"account":"a\u202e\nb","":{"x":null,"<&>":"\\\"/é"}}`} {
		f.Add([]byte(seed), "ar")
	}
	renderer := card.NewRenderer(locale.Builtin())
	tool := entry(f, `title: "{amount} {account} {at} {a.b}", fields: {amount: {format: money, units: minor}, account: {format: last4}, at: {format: time, units: seconds}}`)
	f.Fuzz(func(t *testing.T, given []byte, language string) {
		args, err := binding.Canonical(given)
		if err != nil {
			return
		}
		c, digest, err := renderer.Render(card.Input{Locale: language, TimeZone: "Asia/Kolkata", Call: &binding.Call{Tool: "t", Args: args}, Template: tool})
		var members map[string]json.RawMessage
		if err != nil || json.Unmarshal(args, &members) != nil || len(c.Fields) != len(members) {
			t.Fatalf("%s gives %+v, %v", args, c, err)
		}
		var written jsontext.Value
		if written, _ = json.Marshal(c); written.Canonicalize() != nil || binding.HashCanonical(written) != digest {
			t.Fatalf("the digest is not that of %s", written)
		}
		text := bidi.Strip(c.Title) + renderer.Narrate(c) + strings.NewReplacer("↵\n", "", "\t", "").Replace(flat(c.Fields))
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("%s shows as %q", args, text)
		}
	})
}

// FuzzMoney checks that an amount shown as money is exactly the amount sent.
func FuzzMoney(f *testing.F) {
	for _, seed := range []string{"240", "0.00000001", "-12.345", "999999999999999999999999999999", "0.9999999999999999999999999999", "1e3"} {
		f.Add(seed)
	}
	renderer := card.NewRenderer(locale.Builtin())
	tool := entry(f, `fields: {major: {format: money, currency: KWD}, minor: {format: money, currency: KWD, units: minor}}`)
	f.Fuzz(func(t *testing.T, amount string) {
		args, _ := json.Marshal(map[string]string{"major": amount, "minor": amount})
		c, _, err := renderer.Render(card.Input{Call: &binding.Call{Tool: "t", Args: args}, Template: tool})
		if err != nil {
			t.Fatal(err)
		}
		for i, perUnit := range []int64{1, 1000} {
			digits, isMoney := strings.CutSuffix(c.Fields[i].Value, " KWD")
			if !isMoney {
				continue
			}
			sent, _ := new(big.Rat).SetString(amount)
			shown, _ := new(big.Rat).SetString(strings.ReplaceAll(digits, ",", ""))
			if sent == nil || shown == nil || shown.Mul(shown, big.NewRat(perUnit, 1)).Cmp(sent) != 0 {
				t.Fatalf("%q in %s units shows as %s", amount, c.Fields[i].Label, c.Fields[i].Value)
			}
		}
	})
}
