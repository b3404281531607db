package openid_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

// These tests play Keycloak, to make it fail. e2e/interop/keycloak runs a real one.

type realm struct {
	*idp
	*testbed.Bed
	t *testing.T
}

func newRealm(t *testing.T, upstream, more string) realm {
	p := newIDP(t)
	return realm{p, start(t, fmt.Sprintf(`
upstream: {issuer: %q, %s}
clients: [{id: agent, keycloak: true, upstream_client_id: kc-agent}]
users: [{id: u1, subject: kc-1}]
%s`, p.URL, upstream, more)), t}
}

func (r realm) channelToken(changes keys.Claims) string {
	token := r.key.Sign(keys.Fresh(r.URL, r.URL).With(keys.Claims{"typ": "Bearer", "azp": "kc-agent", "sub": "kc-1"}).With(changes))
	r.Secret(token)
	return token
}

func (r realm) post(token, username, order string) *testbed.Reply {
	details := testbed.Details("refund", `{"order":"`+order+`"}`)
	return bearer(r.Bed, token).JSON("/keycloak", `{"scope":"openid roles","login_hint":%q,"is_consent_required":false,"authorization_details":%q}`, username, details)
}

func (r realm) ask(order string) (*testbed.Flow, string) {
	token := r.channelToken(nil)
	return &testbed.Flow{ID: r.post(token, "sample", order).Want(201, "").Field("approval_id"), Client: r.Agent}, token
}

func (r realm) prompts(count int) []testbed.Message {
	testbed.Eventually(r.t, "the prompts", func() bool { return len(r.Hook.Messages("approval.requested")) >= count })
	return r.Hook.Messages("approval.requested")
}

// awaitAnswer waits for the last attempt to answer Keycloak.
func (r realm) awaitAnswer(id string) {
	testbed.Eventually(r.t, "the last callback", func() bool {
		return slices.ContainsFunc(r.Events(id), func(e string) bool {
			return strings.Contains(e, `"callback.sent"`) || strings.Contains(e, `"final":true`)
		})
	})
}

func TestTheKeycloakChannelTakesOnlyTheRealmsChannelTokens(t *testing.T) {
	r := newRealm(t, "", "")
	for name, token := range map[string]string{
		"none":             "",
		"another key":      keys.EC().Sign(keys.Fresh(r.URL, r.URL).With(keys.Claims{"typ": "Bearer", "azp": "kc-agent", "sub": "kc-1"})),
		"another realm":    r.channelToken(keys.Claims{"iss": r.URL + "/other", "aud": r.URL + "/other"}),
		"another audience": r.channelToken(keys.Claims{"aud": []string{r.URL, "account"}}),
		"an access token":  r.channelToken(keys.Claims{"scope": ""}),
		"a session's":      r.channelToken(keys.Claims{"sid": "s"}),
		"an ID token":      r.channelToken(keys.Claims{"typ": "ID"}),
		"expired":          r.channelToken(keys.Claims{"exp": keys.In(-time.Minute)}),
	} {
		same(t, "the answer to "+name, r.post(token, "sample", "1").Field("error"), "unauthorized")
	}
	r.post(r.channelToken(keys.Claims{"azp": "payments"}), "sample", "1").Want(400, "unauthorized_client")
	r.post(r.channelToken(keys.Claims{"sub": "kc-2"}), "u2", "1").Want(400, "unknown_user_id")
	bearer(r.Bed, r.channelToken(nil)).JSON("/keycloak", `{"scope":"openid"}`).Want(400, "invalid_authorization_details")
	_, token := r.ask("1")
	r.post(token, "sample", "2").Want(401, "unauthorized")
	same(t, "the prompts", fmt.Sprint(len(r.prompts(1))), "1")
}

func TestAKeycloakUsernameFindsOnlyAUserWithNoSubject(t *testing.T) {
	r := newRealm(t, "match_username: true", "")
	for username, status := range map[string]int{"u2": 201, "second@example.com": 201, "u1": 400, "+12025550123": 400} {
		same(t, "the answer for "+username, fmt.Sprint(r.post(r.channelToken(keys.Claims{"sub": "kc-2"}), username, username).Status), fmt.Sprint(status))
	}
}

func TestKeycloakIsAnsweredAgainOnlyIfItCertainlyTookNothing(t *testing.T) {
	r := newRealm(t, "", "")
	for order, c := range map[string]struct{ first, callbacks int }{
		"not stored yet": {403, 2}, "overloaded": {503, 2}, "a proxy's time-out": {504, 1}, "a lost answer": {0, 1},
	} {
		r.replyWith(func(w http.ResponseWriter, n int) {
			if n == 1 && c.first == 0 {
				panic(http.ErrAbortHandler)
			} else if n == 1 {
				w.WriteHeader(c.first)
			}
		})
		flow, token := r.ask(order)
		r.awaitAnswer(flow.Approve().ID)
		same(t, "the callbacks after "+order, fmt.Sprint(len(r.answered(token))), fmt.Sprint(c.callbacks))
	}
}

func TestKeycloakHearsOfADenialAndNeverOfAnExpiry(t *testing.T) {
	r := newRealm(t, "", "")
	unanswered := r.channelToken(keys.Claims{"exp": keys.In(2 * time.Second)})
	(&testbed.Flow{ID: r.post(unanswered, "sample", "0").Field("approval_id"), Client: r.Agent}).Await("expired")
	for want, end := range map[string]func(*testbed.Flow){
		"UNAUTHORIZED": func(flow *testbed.Flow) { flow.Decide("deny") },
		"CANCELLED":    func(flow *testbed.Flow) { r.Agent.Send("DELETE", "/approvals/"+flow.ID, "", "") },
	} {
		flow, token := r.ask(want)
		end(flow)
		r.awaitAnswer(flow.ID)
		same(t, "the callback", strings.Join(r.answered(token), " "), `{"status":"`+want+`"}`)
	}
	same(t, "the callbacks after an expiry", strings.Join(r.answered(unanswered), " "), "")
}

func TestAKeycloakRequestNeedsTheUserBesideItsApprovers(t *testing.T) {
	r := newRealm(t, "", "tools: {refund: {tier: none, approvers: {users: [u2]}}}")
	flow, token := r.ask("1")
	prompts := r.prompts(2)
	same(t, "the status after one yes", r.Anyone().Decide(prompts[0], "approve").Field("status"), "pending")
	r.Anyone().Decide(prompts[1], "approve").Want(200, "")
	r.awaitAnswer(flow.ID)
	same(t, "the callback", testbed.Field(r.answered(token)[0], "status"), "SUCCEED")
}

func TestKeycloaksTokenRedeemsOnlyForWhoAskedAndWhatWasApproved(t *testing.T) {
	r := newRealm(t, "", "")
	const args = `{"order":"1"}`
	flow, token := r.ask("1")
	r.awaitAnswer(flow.Approve().ID)
	yes := r.answered(token)[0]
	granted := keys.Claims{"aud": "account", "scope": "openid", "approval_id": flow.ID, "args_hash": testbed.Field(yes, "args_hash")}
	direct := r.Ask(params{"authorization_details": testbed.Details("refund", args)}).Approve()
	direct.Token()
	holder := keys.EC()
	for name, changes := range map[string]keys.Claims{
		"another client":          {"azp": "other"},
		"another account":         {"sub": "kc-2"},
		"other arguments":         {"args_hash": "sha256:00"},
		"an ID token":             {"typ": "ID"},
		"one of Argseal's own":    {"approval_id": direct.ID},
		"a key that is not shown": {"cnf": map[string]string{"jkt": holder.Thumbprint()}},
	} {
		same(t, "the answer to "+name, r.Redeem(r.channelToken(granted.With(changes)), args).Field("error"), "invalid_token")
	}
	r.Redeem(r.channelToken(granted.With(keys.Claims{"exp": keys.In(-time.Minute)})), args).Want(409, "expired")

	const redeem = `{"token":%q,"sub":%q,"tool":"refund","args":` + args + `}`
	r.Executor.JSON("/redeem", redeem, r.channelToken(granted), "u2").Want(409, "user_mismatch")
	same(t, "sub", r.Executor.JSON("/redeem", redeem, r.channelToken(granted), "kc-1").Want(200, "").Field("sub"), "u1")
	r.Redeem(r.channelToken(granted), args).Want(409, "already_redeemed")
}
