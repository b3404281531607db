package openid_test

import (
	"encoding/json"
	"fmt"
	"io"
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

// idp is an upstream provider whose claims the test chooses. It signs anyone in
// without a page, and has the callback of Keycloak's authentication channel.
type idp struct {
	URL string
	key keys.Key

	mu sync.Mutex
	// account returns the claims of the ID token and of userinfo for a sign-in request.
	account func(request url.Values) (id, info keys.Claims)
	request url.Values
	// reply answers the nth callback. callbacks has their bodies, by bearer token.
	reply     func(w http.ResponseWriter, n int)
	callbacks map[string][]string
}

func newIDP(t *testing.T) *idp {
	p := &idp{key: keys.EC(), callbacks: map[string][]string{}}
	mux := http.NewServeMux()
	handle := func(pattern string, h func(http.ResponseWriter, *http.Request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			h(w, r)
		})
	}
	handle("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/auth","token_endpoint":"%[1]s/token","userinfo_endpoint":"%[1]s/userinfo","jwks_uri":"%[1]s/keys"}`, p.URL)
	})
	handle("GET /keys", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, keys.Set(p.key)) })
	handle("GET /auth", func(w http.ResponseWriter, r *http.Request) {
		p.request = r.URL.Query()
		http.Redirect(w, r, p.request.Get("redirect_uri")+"?code=sample&state="+p.request.Get("state"), http.StatusFound)
	})
	handle("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		id, _ := p.account(p.request)
		token := p.key.Sign(keys.Fresh(p.URL, "argseal").With(id).With(keys.Claims{"nonce": p.request.Get("nonce")}))
		fmt.Fprintf(w, `{"access_token":"sample","token_type":"Bearer","id_token":%q}`, token)
	})
	handle("GET /userinfo", func(w http.ResponseWriter, _ *http.Request) {
		id, info := p.account(p.request)
		_ = json.NewEncoder(w).Encode(keys.Claims{"sub": id["sub"]}.With(info))
	})
	handle("POST /protocol/openid-connect/ext/ciba/auth/callback", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if p.callbacks[token] = append(p.callbacks[token], string(body)); p.reply != nil {
			p.reply(w, len(p.callbacks[token]))
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// signIn signs an account in, and returns the page that it ends on.
func (p *idp) signIn(t *testing.T, bed *testbed.Bed, account func(url.Values) (id, info keys.Claims)) string {
	t.Helper()
	p.mu.Lock()
	p.account = account
	p.mu.Unlock()
	response, err := (&http.Client{Jar: newVisitor(t).jar}).Get(bed.Issuer + "/inbox/upstream")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

func (p *idp) answered(token string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.callbacks[token])
}

func (p *idp) replyWith(reply func(w http.ResponseWriter, n int)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reply = reply
}

func wantText(t *testing.T, what, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%s lacks %q:\n%s", what, want, text)
	}
}
