package openid_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/server/tenant"
)

func pending(b *testing.B) (*tenant.Tenant, *approval.Approval) {
	cfg, err := config.Parse(filepath.Join(b.TempDir(), "argseal.yaml"), []byte(`
issuer: http://localhost:8080
clients: [{id: agent, secret: sample-secret}]
users: [{id: u1}]
channels: {webhook: {url: "http://localhost:8080/never-called", secret: whsec_c2FtcGxlLXdlYmhvb2stc2VjcmV0LTAxMjM0NTY3ODk=}}`))
	if err != nil {
		b.Fatal(err)
	}
	t, err := tenant.Open(b.Context(), cfg, tenant.Options{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = t.Close() })
	asked, err := t.Service.Submit(b.Context(), &service.Submission{Client: &cfg.Clients[0], Hint: "u1", Scopes: []string{"openid"}, Floor: tier.Tap})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	return t, asked.Approval
}

// BenchmarkPendingPoll leaves out the network and the parsing of HTTP.
func BenchmarkPendingPoll(b *testing.B) {
	t, a := pending(b)
	handler, body := t.Handler(), "grant_type=urn%3Aopenid%3Aparams%3Agrant-type%3Aciba&auth_req_id="+t.Secrets.AuthReqID(a.ID)
	request := httptest.NewRequest(http.MethodPost, "/oauth/token", strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth("agent", "sample-secret")
	for b.Loop() {
		request.Body = io.NopCloser(strings.NewReader(body))
		w := httptest.NewRecorder()
		if handler.ServeHTTP(w, request); w.Code != http.StatusBadRequest {
			b.Fatal(w.Body)
		}
	}
}

func issued(b *testing.B) (*tenant.Tenant, *approval.Approval) {
	t, a := pending(b)
	a = a.Clone()
	a.Assurance, a.Token = &approval.Assurance{Met: tier.Tap}, &approval.Token{ID: "jti"}
	return t, a
}

func BenchmarkTokenAnswer(b *testing.B) {
	t, a := issued(b)
	for b.Loop() {
		if _, err := t.Mint.Answer(b.Context(), &t.Config.Clients[0], a); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkVerifyToken is for a token that the same node has just signed.
func BenchmarkVerifyToken(b *testing.B) {
	t, a := issued(b)
	answer, err := t.Mint.Answer(b.Context(), &t.Config.Clients[0], a)
	for b.Loop() {
		if err != nil {
			b.Fatal(err)
		}
		_, err = t.Mint.Verify(b.Context(), answer.AccessToken)
	}
}
