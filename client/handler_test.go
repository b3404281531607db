package client_test

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/testbed"
)

const sampleJSON = `{"order":"A-1001","amount":40.0}`

func post(h http.Handler, token, body string, change ...func(*http.Request)) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/v1/refunds?amount=4000", strings.NewReader(body))
	if token != "" {
		r.Header.Set("Authorization", "bearer "+token)
	}
	for _, apply := range change {
		apply(r)
	}
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, r)
	return answer
}

func (w *world) route(status int) http.Handler {
	guard := client.Guard{Client: w.agent, Tool: "refund", Tier: "tap", MaxAge: 2 * time.Hour, Log: slog.New(slog.DiscardHandler)}
	identify := func(r *http.Request) (client.Caller, error) {
		if r.Header.Get("Cookie") == "signed-out" {
			return client.Caller{}, errors.New("no session")
		}
		return client.Caller{User: argsealtest.User}, nil
	}
	return http.StripPrefix("/v1", guard.Handler(identify, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		out.WriteHeader(status)
		fmt.Fprint(out, string(body), r.FormValue("amount"), r.Header.Get("Authorization"))
	})))
}

func TestARouteChallengesUntilItHasAGoodToken(t *testing.T) {
	w := newWorld(t, "")
	a, route := w.approved(refundRequest()), w.route(http.StatusCreated)
	challenged := func(answer *httptest.ResponseRecorder, cause string) {
		t.Helper()
		want(t, answer.Code, http.StatusUnauthorized)
		want(t, answer.Header().Get("WWW-Authenticate"), `Bearer error="insufficient_user_authentication", acr_values="urn:argseal:tap", max_age="7200"`)
		want(t, testbed.Field(answer.Body.String(), "error"), cause)
	}
	challenged(post(route, "", sampleJSON), "insufficient_user_authentication")
	challenged(post(route, a.Token, `{"order":"A-1001","amount":41}`), "args_mismatch")
	want(t, post(route, a.Token, `{"order":`).Code, http.StatusBadRequest)
	want(t, post(route, a.Token, `{"order":"A-1001","amount":1,"amount":40}`).Code, http.StatusBadRequest)
	want(t, post(route, a.Token, strings.Repeat(" ", 1<<20+1)).Code, http.StatusRequestEntityTooLarge)
	want(t, post(route, a.Token, sampleJSON, func(r *http.Request) { r.Header.Set("Cookie", "signed-out") }).Code, http.StatusForbidden)
	w.fail("redeem", answerWith(503, "", "Retry-After", "600"))
	want(t, post(route, a.Token, sampleJSON).Code, http.StatusServiceUnavailable)

	ran := post(route, a.Token, sampleJSON)
	want(t, ran.Code, http.StatusCreated)
	want(t, ran.Body.String(), `{"order":"A-1001","amount":40}`)
	want(t, w.view(a.ID, "outcome"), "succeeded")
	challenged(post(route, a.Token, sampleJSON), "already_redeemed")
}

func TestARoutesErrorIsAFailedOutcome(t *testing.T) {
	w := newWorld(t, "")
	a := w.approved(refundRequest())
	post(w.route(http.StatusBadGateway), a.Token, sampleJSON)
	want(t, w.view(a.ID, "outcome"), "failed")
}

func TestARoutePassesOnWhatBindsATokenToAKey(t *testing.T) {
	w := newWorld(t, "")
	a := w.approved(refundRequest())
	post(w.route(http.StatusOK), "", sampleJSON, func(r *http.Request) {
		r.Header.Set("Authorization", "DPoP "+a.Token)
		r.Header.Set("DPoP", "the.proof.itself")
		r.TLS = &tls.ConnectionState{PeerCertificates: []*x509.Certificate{{Raw: []byte("certificate")}}}
	})
	sent, sum := w.bodies("redeem")[0], sha256.Sum256([]byte("certificate"))
	want(t, testbed.Field(sent, "dpop"), `{"proof":"the.proof.itself","htm":"POST","htu":"https://example.com/v1/refunds"}`)
	want(t, testbed.Field(sent, "cert_thumbprint"), base64.RawURLEncoding.EncodeToString(sum[:]))
}

func TestAPingCountsOnlyWithItsOwnToken(t *testing.T) {
	stored, decided := make(chan client.Approval, 1), make(chan client.Approval, 8)
	pings := client.PingHandler(func(_ context.Context, id string) (client.Approval, error) {
		a := <-stored
		if stored <- a; id != a.AuthReqID {
			return client.Approval{}, nil
		}
		return a, nil
	}, func(a client.Approval) { decided <- a })
	endpoint := httptest.NewServer(pings)
	t.Cleanup(endpoint.Close)
	w := newWorld(t, fmt.Sprintf(`
outbound: {allow: [127.0.0.1]}
clients: [{id: agent, secret: %s, scopes: [openid], tools: ["*"], delivery: ping, notification_endpoint: %q}]`, testbed.AgentSecret, endpoint.URL))

	r := refundRequest()
	r.Ping = true
	a, err := w.agent.Start(t.Context(), r)
	must(t, err)
	stored <- a
	want(t, post(pings, "wrong", `{"auth_req_id":"`+a.AuthReqID+`"}`).Code, http.StatusUnauthorized)
	want(t, post(pings, "", `{"auth_req_id":"unknown"}`).Code, http.StatusUnauthorized)
	want(t, post(pings, a.PingToken, `[]`).Code, http.StatusBadRequest)
	want(t, len(decided), 0)
	early, err := w.agent.Collect(t.Context(), a)
	must(t, err)
	want(t, early.Outcome, client.Pending)

	p, err := w.Next(t.Context())
	must(t, errors.Join(err, p.Approve()))
	select {
	case a = <-decided:
	case <-time.After(time.Minute):
		t.Fatal("no ping came")
	}
	a, err = w.agent.Collect(t.Context(), a)
	must(t, err)
	want(t, a.Outcome, client.Approved)
}

func TestAnApprovalForOnePathDoesNotRunOnAnother(t *testing.T) {
	w := newWorld(t, "")
	on := func(path string) func(*http.Request) {
		return func(r *http.Request) { r.URL.Path, r.RequestURI = path, path }
	}
	approved := func(resource string) string {
		r := refundRequest()
		r.Resource = resource
		return w.approved(r).Token
	}
	const own, other = "/v1/orders/1/refund", "/v1/orders/2/refund"
	for _, pattern := range []string{"POST /v1/orders/{id}/refund", "/v1/orders/"} {
		mux := http.NewServeMux()
		mux.Handle(pattern, w.route(http.StatusCreated))
		token := approved(own)
		for _, wrong := range []string{token, approved("")} {
			refused := post(mux, wrong, sampleJSON, on(other))
			want(t, refused.Code, http.StatusUnauthorized)
			want(t, strings.Contains(refused.Body.String(), "ask with the resource "+other), true)
		}
		want(t, post(mux, token, sampleJSON, on(own)).Code, http.StatusCreated)
	}

	fixed := http.NewServeMux()
	fixed.Handle("POST /v1/refunds", w.route(http.StatusCreated))
	want(t, post(fixed, approved(""), sampleJSON).Code, http.StatusCreated)

	withoutPattern := w.route(http.StatusCreated)
	want(t, post(withoutPattern, approved(""), sampleJSON, on(own)).Code, http.StatusCreated)
	want(t, post(withoutPattern, approved(""), sampleJSON, on(other)).Code, http.StatusUnauthorized)
}
