package openid_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

func hinted(client testbed.Client, name, hint string) *testbed.Reply {
	return client.Form("/bc-authorize", testbed.Request(plain(params{"login_hint": "", name: hint})))
}

// prompted returns the user whom an accepted request reached.
func prompted(bed *testbed.Bed, ack *testbed.Reply) string {
	return testbed.Field(bed.Hook.Prompt(ack.Want(200, "").Field("approval_id")).Body, "data.user.id")
}

func TestASignedRequestHoldsItsCallAndWorksOnce(t *testing.T) {
	key := keys.EC()
	bed := start(t, "clients: [{id: agent, request_signing_alg: ES256, jwks: "+keys.Set(key)+"}]")
	signed := func(args string) url.Values {
		return url.Values{"request": {key.Sign(keys.Fresh("agent", bed.Issuer).With(keys.Claims{
			"scope": "openid", "login_hint": "u1", "requested_expiry": 90, "authorization_details": json.RawMessage(testbed.Details("refund", args)),
		}))}}
	}
	bed.Agent.Form("/bc-authorize", testbed.Request(nil)).Want(400, "invalid_request")
	bed.Agent.Form("/bc-authorize", signed(`{"amount":100000000000000000001}`)).Want(400, "invalid_authorization_details")
	beside := signed(testbed.RefundArgs)
	beside.Set("authorization_details", testbed.Details("refund", `{"amount":1}`))
	bed.Agent.Form("/bc-authorize", beside).Want(400, "invalid_request")

	form := signed(testbed.RefundArgs)
	ack := bed.Agent.Form("/bc-authorize", form).Want(200, "")
	same(t, "expires_in", ack.Field("expires_in"), "90")
	bed.Agent.Form("/bc-authorize", form).Want(400, "invalid_request")
	flow := &testbed.Flow{ID: ack.Field("approval_id"), AuthReqID: ack.Field("auth_req_id"), Client: bed.Agent}
	bed.Redeem(flow.Approve().Token(), testbed.RefundArgs).Want(200, "")
}

func TestALoginHintTokenIsSignedByTheClient(t *testing.T) {
	key := keys.EC()
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{
		Config: "clients: [{id: agent, jwks: '${file:agent.jwks}'}]", Files: map[string]string{"agent.jwks": "\ufeff" + keys.Set(key) + "\r\n"},
	})
	claims := func(changes keys.Claims) keys.Claims {
		return keys.Fresh("agent", bed.Issuer).With(keys.Claims{"sub": "second@example.com"}).With(changes)
	}
	send := func(token string) *testbed.Reply { return hinted(bed.Agent, "login_hint_token", token) }
	once := key.Sign(claims(nil))
	same(t, "the user", prompted(bed, send(once)), "u2")
	send(once).Want(400, "expired_login_hint_token")
	identifier := keys.Claims{"format": "iss_sub", "iss": bed.Issuer, "sub": "u1"}
	same(t, "the user", prompted(bed, send(key.Sign(claims(keys.Claims{"sub": nil, "sub_id": identifier})))), "u1")

	send(key.Sign(claims(keys.Claims{"exp": keys.In(-time.Minute)}))).Want(400, "expired_login_hint_token")
	send(key.Sign(claims(keys.Claims{"sub": "nobody"}))).Want(400, "unknown_user_id")
	for _, bad := range []string{
		"nonsense", keys.Unsigned(claims(nil)), keys.EC().Sign(claims(nil)),
		key.Sign(claims(keys.Claims{"aud": "https://example.com"})), key.Sign(claims(keys.Claims{"sub_id": identifier})),
	} {
		send(bad).Want(400, "invalid_request")
	}
}

func TestAnIDTokenIsAHintForItsOwnClientOnly(t *testing.T) {
	bed := start(t, "clients: [{id: other, secret: "+secret+"}]\ntools: {refund: {audience: agent}}")
	answer := bed.Ask(params{"login_hint": "u2"}).Approve().Poll().Want(200, "")
	same(t, "the user", prompted(bed, hinted(bed.Agent, "id_token_hint", answer.Field("id_token"))), "u2")
	hinted(bed.Client("other", secret), "id_token_hint", answer.Field("id_token")).Want(400, "invalid_request")
	hinted(bed.Agent, "id_token_hint", answer.Field("access_token")).Want(400, "invalid_request")
	forged := keys.EC().Sign(keys.Fresh(bed.Issuer, "agent").With(keys.Claims{"sub": "u1"}))
	hinted(bed.Agent, "id_token_hint", forged).Want(400, "invalid_request")
}

func TestAnUpstreamIDTokenLinksBySubjectOrVerifiedAddressOnly(t *testing.T) {
	key := keys.EC()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keys" {
			fmt.Fprint(w, keys.Set(key))
		} else {
			fmt.Fprintf(w, `{"issuer":"http://%s","jwks_uri":"http://%[1]s/keys"}`, r.Host)
		}
	}))
	t.Cleanup(provider.Close)
	bed := start(t, `upstream: {issuer: "`+provider.URL+`"}
users: [{id: u1, subject: s-1}]
clients: [{id: agent, upstream_client_id: web}, {id: discreet, secret: `+secret+`, upstream_client_id: web, conceal_users: true}]`)
	token := func(changes keys.Claims) string {
		return key.Sign(keys.Fresh(provider.URL, "web").With(keys.Claims{"sub": "s-9"}).With(changes))
	}
	for name, c := range map[string]struct {
		changes    keys.Claims
		user, code string
	}{
		"a known subject":             {keys.Claims{"sub": "s-1", "email": "second@example.com", "email_verified": true}, "u1", ""},
		"one that expired yesterday":  {keys.Claims{"sub": "s-1", "exp": keys.In(-24 * time.Hour)}, "u1", ""},
		"a verified address":          {keys.Claims{"email": "Second@example.com", "email_verified": true}, "u2", ""},
		"an unverified address":       {keys.Claims{"email": "second@example.com", "email_verified": false}, "", "unknown_user_id"},
		"an address, with no word":    {keys.Claims{"email": "second@example.com"}, "", "unknown_user_id"},
		"another subject's address":   {keys.Claims{"email": "user@example.com", "email_verified": true}, "", "unknown_user_id"},
		"a subject that is a user id": {keys.Claims{"sub": "u2"}, "", "unknown_user_id"},
		"one that expired long ago":   {keys.Claims{"sub": "s-1", "exp": keys.In(-8 * 24 * time.Hour)}, "", "invalid_request"},
		"another client's":            {keys.Claims{"sub": "s-1", "aud": "agent"}, "", "invalid_request"},
		"another issuer's":            {keys.Claims{"sub": "s-1", "iss": "https://example.com"}, "", "invalid_request"},
	} {
		if reply := hinted(bed.Agent, "id_token_hint", token(c.changes)); reply.Field("error") != c.code {
			t.Errorf("%s got %s, want %q", name, reply.Body, c.code)
		} else if c.code == "" {
			same(t, "the user for "+name, prompted(bed, reply), c.user)
		}
	}
	hinted(bed.Agent, "id_token_hint", keys.EC().Sign(keys.Fresh(provider.URL, "web").With(keys.Claims{"sub": "s-1"}))).Want(400, "invalid_request")
	hinted(bed.Client("discreet", secret), "id_token_hint", token(nil)).Want(200, "")
	wantPrompts(t, bed, 3)
}

func TestAUserCodeIsCheckedAndThrottledForEachClient(t *testing.T) {
	bed := start(t, "clients: [{id: agent, user_code: true}, {id: other, secret: "+secret+", user_code: true, conceal_users: true}]")
	other := bed.Client("other", secret)
	set := func(code string) testbed.Result {
		cmd := bed.Command("user-code", "set", "u1")
		cmd.Stdin = strings.NewReader(code)
		return testbed.Exec(t, cmd)
	}
	send := func(client testbed.Client, user, code string) *testbed.Reply {
		return client.Form("/bc-authorize", testbed.Request(plain(params{"login_hint": user, "user_code": code})))
	}
	if short, good := set("12\n"), set("\ufeffblue 4711\r\n"); short.Exit != 1 || good.Exit != 0 {
		t.Fatalf("a short code gave %v\nand a good one %v", short, good)
	}
	bed.Secret("blue 4711")
	send(bed.Agent, "u1", "blue 4711").Want(200, "")
	send(bed.Agent, "u1", "").Want(400, "missing_user_code")
	send(bed.Agent, "u2", "blue 4711").Want(400, "invalid_user_code")
	if reply := bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"refund","args":{}}`); reply.Field("error") != "unauthorized_client" {
		t.Errorf("/gate is a way round the user code: %s", reply.Body)
	}

	same(t, "the answer for a concealed stranger", send(other, "nobody", "0000").Body, send(other, "u1", "0000").Want(400, "invalid_user_code").Body)
	for range 5 {
		send(bed.Agent, "u1", "0000").Want(400, "invalid_user_code")
	}
	send(bed.Agent, "user@example.com", "blue 4711").Want(429, "too_many_requests")
	send(other, "u1", "blue 4711").Want(200, "")

	set("green 0815")
	send(bed.Agent, "u1", "blue 4711").Want(400, "invalid_user_code")
	send(bed.Agent, "u1", "green 0815").Want(200, "")
	bed.MustRun("user-code", "clear", "u1")
	send(bed.Agent, "u1", "green 0815").Want(400, "invalid_user_code")
}
