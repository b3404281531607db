package voice_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAForgedCallersSignInCannotBeApprovedByMistake(t *testing.T) {
	t.Parallel()
	l := open(t, testbed.Options{Config: "platforms: [{id: vapi, short_code: false}]"})
	codeOf := func(c *call) string {
		_, code, _ := strings.Cut(c.want("sign_in", "argseal_sign_in", "{}").get("say"), "Your code is ")
		return strings.TrimSuffix(code, ".")
	}
	forged, own := l.dial("json", knownNumber), l.dial("json", knownNumber)
	forgedCode, ownCode := codeOf(forged), codeOf(own)
	prompt := forged.signInPrompt(1)
	l.Anyone().Decide(prompt, "approve").Want(http.StatusForbidden, "wrong_code")
	if ownCode != forgedCode {
		form := url.Values{"card": {prompt.Card}, "decision": {"approve"}, "code": {ownCode}}
		l.Anyone().With("Accept", "application/json").Form(prompt.URL, form).Want(http.StatusForbidden, "wrong_code")
	}
	forged.want("sign_in", "get_balance", "{}")

	// Once the caller is known, a card needs no code.
	l.decide(own.signIn().want("pending", "refund", refund(1)).id(), "approve")

	without := l.dial("vapi", knownNumber)
	without.want("sign_in", "argseal_sign_in", "{}")
	l.decide(without.signInPrompt(1).Approval, "approve")
	without.until("signed_in", "argseal_sign_in", "{}")
}
