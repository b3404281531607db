// Package openid_test drives the OpenID routes of the built binary.
package openid_test

import (
	"crypto/tls"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

const (
	cibaGrant     = "urn:openid:params:grant-type:ciba"
	assertionType = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	secret        = "sample-secret-0123456789abcdef"
	notifyToken   = "sample-notification-token-0123456789"
)

type params = testbed.Params

// plain is a request with no call. Such requests never join, so cases can share a server.
func plain(changes params) params {
	all := params{"scope": "openid", "authorization_details": ""}
	maps.Copy(all, changes)
	return all
}

func start(t *testing.T, config string) *testbed.Bed {
	t.Helper()
	t.Parallel()
	return testbed.Start(t, testbed.Options{Config: config})
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// wantFields checks members of a JSON text.
func wantFields(t *testing.T, text string, want params) {
	t.Helper()
	for path, value := range want {
		same(t, path, testbed.Field(text, path), value)
	}
}

// answers is Reply.Want for a subtest, which the bed's own test must not fail for.
func answers(t *testing.T, reply *testbed.Reply, status int, code string) *testbed.Reply {
	t.Helper()
	if reply.Status != status || reply.Field("error") != code {
		t.Fatalf("got %d %s, want %d %s", reply.Status, reply.Body, status, code)
	}
	return reply
}

// wantPrompts checks that exactly count prompts went out. It first waits for
// one more of its own, so that any earlier one has had its turn.
func wantPrompts(t *testing.T, bed *testbed.Bed, count int) {
	t.Helper()
	bed.Ask(plain(params{"login_hint": "u2"})).Prompt()
	testbed.Eventually(t, "the prompts", func() bool { return len(bed.Hook.Messages("approval.requested")) > count })
	if got := len(bed.Hook.Messages("approval.requested")) - 1; got != count {
		t.Errorf("%d prompts went out, want %d", got, count)
	}
}

// asserted adds a client assertion to a form.
func asserted(form url.Values, assertion string) url.Values {
	form.Set("client_assertion_type", assertionType)
	form.Set("client_assertion", assertion)
	return form
}

func assertionClaims(bed *testbed.Bed, client string) keys.Claims {
	return keys.Fresh(client, bed.Issuer).With(keys.Claims{"sub": client})
}

func credentialsGrant() url.Values { return url.Values{"grant_type": {"client_credentials"}} }

func introspect(client testbed.Client, token string) *testbed.Reply {
	return client.Form("/oauth/introspect", url.Values{"token": {token}}).Want(http.StatusOK, "")
}

func bearer(bed *testbed.Bed, token string) testbed.Client {
	return bed.Anyone().With("Authorization", "Bearer "+token)
}

// wallet lets a bed's clients present certificates in the TLS handshake.
type wallet struct {
	base       *http.Transport
	transports sync.Map
}

const walletHeader = "X-Test-Present"

func newWallet(bed *testbed.Bed) *wallet {
	w := &wallet{base: bed.HTTP.Transport.(*http.Transport)}
	bed.HTTP.Transport = w
	return w
}

func (w *wallet) present(client testbed.Client, certificate *tls.Certificate) testbed.Client {
	transport := w.base.Clone()
	transport.TLSClientConfig.Certificates = []tls.Certificate{*certificate}
	name := keys.Digest(certificate.Leaf.Raw)
	w.transports.LoadOrStore(name, transport)
	return client.With(walletHeader, name)
}

func (w *wallet) RoundTrip(r *http.Request) (*http.Response, error) {
	if transport, ok := w.transports.Load(r.Header.Get(walletHeader)); ok {
		return transport.(*http.Transport).RoundTrip(r)
	}
	return w.base.RoundTrip(r)
}

// receiver is a client's notification endpoint. It files calls by bearer token.
type receiver struct {
	url string

	mu      sync.Mutex
	bodies  map[string][]string
	replies map[string]func(w http.ResponseWriter, attempt int)
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{bodies: map[string][]string{}, replies: map[string]func(http.ResponseWriter, int){}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if request.Method != http.MethodPost || request.URL.Path != "/notify" || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the notification endpoint got %s %s as %s", request.Method, request.URL, request.Header.Get("Content-Type"))
		}
		token := request.Header.Get("Authorization")
		r.mu.Lock()
		r.bodies[token] = append(r.bodies[token], string(body))
		reply, attempt := r.replies[token], len(r.bodies[token])
		r.mu.Unlock()
		if reply == nil {
			w.WriteHeader(http.StatusNoContent)
		} else {
			reply(w, attempt)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/notify"
	return r
}

func (r *receiver) replyTo(token string, reply func(w http.ResponseWriter, attempt int)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replies["Bearer "+token] = reply
}

func (r *receiver) calls(token string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.bodies["Bearer "+token])
}

// await returns the body of the nth call with a token, counting from one.
func (r *receiver) await(t *testing.T, token string, n int) string {
	t.Helper()
	testbed.Eventually(t, "a call to the notification endpoint", func() bool { return len(r.calls(token)) >= n })
	return r.calls(token)[n-1]
}

// awaitLastCallback waits until the server has recorded that it will call no more.
func awaitLastCallback(t *testing.T, bed *testbed.Bed, approvalID string) {
	t.Helper()
	testbed.Eventually(t, "the last callback to fail", func() bool {
		return slices.ContainsFunc(strings.Split(bed.Nodes[0].Log(), "\n"), func(line string) bool {
			return testbed.Field(line, "approval") == approvalID && testbed.Field(line, "final") == "true"
		})
	})
}

// atOnce makes n requests together, and returns those that got a 200.
func atOnce(n int, request func(i int) *testbed.Reply) []*testbed.Reply {
	replies := make([]*testbed.Reply, n)
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { replies[i] = request(i) })
	}
	running.Wait()
	return slices.DeleteFunc(replies, func(r *testbed.Reply) bool { return r.Status != http.StatusOK })
}
