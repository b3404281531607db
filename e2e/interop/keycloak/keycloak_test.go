//go:build interop

package keycloak_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

const config = `
upstream:
  issuer: ${REALM}
  client_id: argseal
  client_secret: ` + secret + `
  create_users: {groups: [support]}
clients:
  - {id: agent, secret: null, keycloak: true}
  - {id: unmapped, keycloak: true, tools: [refund]}
  - {id: lookalike, keycloak: true}
users: [{id: u1, subject: 0b5c6a52-0000-4000-8000-000000000001}]
`

func refund() testbed.Params {
	return testbed.Params{"login_hint": "sample", "authorization_details": testbed.Details("refund", testbed.RefundArgs)}
}

func TestBesideARealKeycloak(t *testing.T) {
	started := startRealm(t, config)
	page := browser.Open(t)
	page.AddAuthenticator()
	for _, step := range []func(*realm, *browser.Page){
		aTapGivesATokenThatRedeemsOnce, aLongCallComesInPieces, onlyTheChannelsOwnTokensAreTaken, aSignInCreatesAUserWhoCanVerify, aNoIsADenial,
	} {
		step(started, page)
	}
}

func (r *realm) want(what, text, field, want string) {
	r.t.Helper()
	if got := testbed.Field(text, field); got != want {
		r.t.Fatalf("%s: %s is %q, want %q, in %s", what, field, got, want, text)
	}
}

func aTapGivesATokenThatRedeemsOnce(r *realm, page *browser.Page) {
	var id string
	// A client's own parameter of that name must not reach the token.
	request := refund()
	request["approval_id"] = "forged"
	answer := r.ask("agent", request, func(prompt testbed.Message) {
		id = prompt.Approval
		page.Go(prompt.URL)
		page.WaitText("8821")
		page.Click("button[value=approve]")
	})
	token := testbed.Field(answer, "access_token")
	r.want("Keycloak's token "+answer, testbed.Claims(token), "approval_id", id)
	r.want("Keycloak's token", testbed.Claims(token), "iss", r.issuer)

	r.Redeem(testbed.Field(answer, "id_token"), testbed.RefundArgs).Want(400, "invalid_token")
	r.Redeem(token, `{"amount":2400,"currency":"USD","order":"8821"}`).Want(409, "args_mismatch")
	spent := r.Redeem(token, testbed.RefundArgs).Want(200, "")
	r.want("the redemption", spent.Body, "args_hash", testbed.Field(testbed.Claims(token), "args_hash"))
	r.Redeem(token, testbed.RefundArgs).Want(409, "already_redeemed")

	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {testbed.Field(answer, "refresh_token")}, "client_id": {"agent"}, "client_secret": {secret}}
	refreshed := r.at(r.issuer).Form("/protocol/openid-connect/token", form).Want(200, "").Field("access_token")
	r.Redeem(refreshed, testbed.RefundArgs).Want(409, "already_redeemed")

	receipt := r.Write("receipt.json", r.Executor.Get("/approvals/"+id+"/receipt").Want(200, "").Body)
	r.MustRun("verify", receipt, "--keys", r.Write("keys.json", r.Anyone().Get("/.well-known/jwks.json").Body))
}

func aLongCallComesInPieces(r *realm, _ *browser.Page) {
	args := `{"amount":5,"currency":"USD","note":"` + strings.Repeat("a long note ", 30) + `","order":"1"}`
	details := testbed.Details("refund", args)
	request := testbed.Params{"login_hint": "sample", "authorization_details": details}
	r.want("a call that Keycloak drops", r.ask("agent", request, r.decide("approve")), "error", "status 503")
	if log := r.Nodes[0].Log(); !strings.Contains(log, "over 200 characters") {
		r.t.Fatalf("the log does not say why:\n%s", log)
	}
	request["authorization_details"], request["authorization_details_2"], request["authorization_details_3"] = details[:200], details[200:400], details[400:]
	r.Redeem(testbed.Field(r.ask("agent", request, r.decide("approve")), "access_token"), args).Want(200, "")
}

func onlyTheChannelsOwnTokensAreTaken(r *realm, _ *browser.Page) {
	lookalike := r.serviceToken(r.issuer, "lookalike")
	r.want("an access token for the realm itself", testbed.Claims(lookalike), "aud", r.issuer)
	r.Anyone().With("Authorization", "Bearer "+lookalike).JSON("/keycloak", `{"scope":"openid","login_hint":"sample"}`).Want(401, "unauthorized")

	token := testbed.Field(r.ask("unmapped", refund(), r.decide("approve")), "access_token")
	if reply := r.Redeem(token, testbed.RefundArgs).Want(400, "invalid_token"); !strings.Contains(reply.Body, "mapper") {
		r.t.Fatalf("a token with no claims of ours does not name the fix: %s", reply.Body)
	}
}

func aSignInCreatesAUserWhoCanVerify(r *realm, page *browser.Page) {
	const subject, args = "0b5c6a52-0000-4000-8000-000000000002", `{"name":"staging"}`
	page.Go(r.Issuer + "/inbox/upstream")
	page.Type("#username", "newcomer")
	page.Type("#password", "sample-password")
	page.Submit("#kc-login")
	page.Enrol(page.URL())

	request := testbed.Params{"login_hint": "newcomer", "authorization_details": testbed.Details("delete_environment", args)}
	token := testbed.Field(r.ask("agent", request, func(prompt testbed.Message) {
		page.Go(prompt.URL)
		page.Click("button[value=approve]")
	}), "access_token")
	spent := r.Executor.JSON("/redeem", `{"token":%q,"sub":%q,"tool":"delete_environment","args":%s}`, token, subject, args).Want(200, "")
	r.want("the redemption", spent.Body, "acr", "urn:argseal:verify")
}

func aNoIsADenial(r *realm, _ *browser.Page) {
	r.want("a denied request", r.ask("agent", refund(), r.decide("deny")), "error", "access_denied")
}
