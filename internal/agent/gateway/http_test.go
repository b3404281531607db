package gateway

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/testbed"
)

type claims = map[string]any

// webRig is a rig on HTTP, with an issuer of bearer tokens.
type webRig struct {
	*rig
	endpoint, issuer string
	key              ed25519.PrivateKey
	keysDown         atomic.Bool
}

func newWebRig(t *testing.T, resource Resource) *webRig {
	r := &webRig{rig: newRig(t, 0)}
	public, private, _ := ed25519.GenerateKey(nil)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/keys" {
			fmt.Fprintf(w, `{"issuer":"http://%s","jwks_uri":"http://%[1]s/keys"}`, request.Host)
		} else if key, _ := (jose.JSONWebKey{Key: public}).MarshalJSON(); !r.keysDown.Load() {
			fmt.Fprintf(w, `{"keys":[%s]}`, key)
		}
	}))
	t.Cleanup(issuer.Close)
	site := httptest.NewUnstartedServer(nil)
	r.key, r.issuer, r.endpoint = private, issuer.URL, "http://"+site.Listener.Addr().String()+"/mcp"
	resource.URL, resource.Issuer = r.endpoint, r.issuer
	front, err := r.gateway.Front(t.Context(), resource)
	must(t, err)
	site.Config.Handler = front
	site.Start()
	t.Cleanup(func() { front.Wait(); site.Close() })
	return r
}

func (r *webRig) token(changes claims) string {
	all := claims{"iss": r.issuer, "aud": r.endpoint, "sub": "u1", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: r.key}, nil)
	must(r.t, err)
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	must(r.t, err)
	return token
}

// do returns once the headers have come. header is names and values in turn.
func (r *webRig) do(ctx context.Context, method, token, body string, header ...string) (status int, _ http.Header, rest func() string) {
	request, _ := http.NewRequestWithContext(ctx, method, r.endpoint, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	for ; len(header) > 0; header = header[2:] {
		request.Header.Set(header[0], header[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	r.t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Header, func() string { text, _ := io.ReadAll(response.Body); return string(text) }
}

func (r *webRig) status(method, token, body string, header ...string) int {
	status, _, _ := r.do(r.t.Context(), method, token, body, header...)
	return status
}

func (r *webRig) initialize(token string) (session string, server *peer) {
	_, header, rest := r.do(r.t.Context(), http.MethodPost, token, rpc(`"id":0,"method":"initialize"`))
	server = receive(r.t, r.servers)
	want(r.t, server.next(), rpc(`"id":0,"method":"initialize"`))
	server.send(rpc(`"id":0,"result":{}`))
	rest()
	return header.Get(sessionHeader), server
}

func TestOnlyAVerifiedBearerTokenNamesTheUser(t *testing.T) {
	r := newWebRig(t, Resource{UserClaim: "email"})
	good, hello := r.token(claims{"email": "user@example.com", "email_verified": true}), rpc(`"id":0,"method":"initialize"`)
	r.keysDown.Store(true)
	want(t, r.status(http.MethodPost, good, hello), http.StatusServiceUnavailable)
	r.keysDown.Store(false)

	_, otherKey, _ := ed25519.GenerateKey(nil)
	forger := &webRig{rig: r.rig, endpoint: r.endpoint, issuer: r.issuer, key: otherKey}
	metadata := strings.TrimSuffix(r.endpoint, "/mcp") + metadataPath + "/mcp"
	for name, token := range map[string]string{
		"none":       "",
		"forged":     forger.token(claims{"email": "a", "email_verified": true}),
		"unsigned":   "eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + ".",
		"audience":   r.token(claims{"email": "a", "email_verified": true, "aud": "https://other.example.com"}),
		"issuer":     r.token(claims{"email": "a", "email_verified": true, "iss": "https://other.example.com"}),
		"expired":    r.token(claims{"email": "a", "email_verified": true, "exp": 1}),
		"endless":    r.token(claims{"email": "a", "email_verified": true, "exp": nil}),
		"bound":      r.token(claims{"email": "a", "email_verified": true, "cnf": claims{"jkt": "x"}}),
		"unverified": r.token(claims{"email": "a", "email_verified": false}),
		"unstated":   r.token(claims{"email": "user@example.com"}),
		"nobody":     r.token(nil),
	} {
		status, header, _ := r.do(t.Context(), http.MethodPost, token, hello)
		if status != http.StatusUnauthorized || !strings.Contains(header.Get("WWW-Authenticate"), `resource_metadata="`+metadata+`"`) {
			t.Errorf("%s: %d %v", name, status, header)
		}
	}
	want(t, len(r.servers), 0)
	r.initialize(good)

	resource := r.endpoint
	r.endpoint = metadata
	_, _, rest := r.do(t.Context(), http.MethodGet, "", "")
	document := rest()
	want(t, testbed.Field(document, "resource")+testbed.Field(document, "authorization_servers.0"), resource+r.issuer)
}

func TestASessionIsItsUsersAlone(t *testing.T) {
	r := newWebRig(t, Resource{})
	own, other, note := r.token(nil), r.token(claims{"sub": "u2"}), rpc(`"method":"notifications/initialized"`)
	session, _ := r.initialize(own)
	want(t, r.status(http.MethodPost, other, note, sessionHeader, session), http.StatusNotFound)
	want(t, r.status(http.MethodPost, own, note), http.StatusBadRequest)
	want(t, r.status(http.MethodPost, own, "["+note+"]", sessionHeader, session), http.StatusBadRequest)
	want(t, r.status(http.MethodPost, own, strings.Repeat(" ", maxPost+1), sessionHeader, session), http.StatusRequestEntityTooLarge)
	want(t, r.status(http.MethodPost, own, note, sessionHeader, session, "Origin", "https://other.example.com"), http.StatusForbidden)
	want(t, r.status(http.MethodPost, own, note, sessionHeader, session), http.StatusAccepted)

	others, _ := r.initialize(other)
	_, _, rest := r.do(t.Context(), http.MethodPost, other, callOf(1, "write", "{}"), sessionHeader, others)
	p := r.prompt()
	want(t, p.User, "u2")
	must(t, p.Deny())
	want(t, strings.Contains(rest(), phrase.State("denied")), true)
	want(t, r.status(http.MethodDelete, other, "", sessionHeader, others), http.StatusNoContent)
	want(t, r.status(http.MethodPost, other, note, sessionHeader, others), http.StatusNotFound)

	for range maxSessionsPerUser {
		r.initialize(own)
	}
	want(t, r.status(http.MethodPost, own, note, sessionHeader, session), http.StatusNotFound)
}

func TestHangingUpLeavesTheCallForAnotherSession(t *testing.T) {
	r := newWebRig(t, Resource{})
	token := r.token(nil)
	session, first := r.initialize(token)
	ctx, hangUp := context.WithCancel(t.Context())
	r.do(ctx, http.MethodPost, token, callOf(1, "write", "{}"), sessionHeader, session)
	p := r.prompt()
	hangUp()
	r.awaitCallers(0)
	must(t, p.Approve())
	want(t, r.approvals("0.status"), "approved")

	session, second := r.initialize(token)
	_, _, rest := r.do(t.Context(), http.MethodPost, token, callOf(1, "write", "{}"), sessionHeader, session)
	call := second.next()
	second.send(rpc(`"method":"notifications/message"`))
	second.finish(call, "written")
	before, after, _ := strings.Cut(rest(), "notifications/message")
	want(t, !strings.Contains(before, "written") && strings.Contains(after, "written"), true)
	want(t, len(first.heard), 0)
}

func TestTheAudienceCanBeAClientID(t *testing.T) {
	const application = "6e74172b-be56-4843-9ff4-e66a39bb12e3"
	r := newWebRig(t, Resource{Audience: application})
	want(t, r.status(http.MethodPost, r.token(nil), rpc(`"id":0,"method":"initialize"`)), http.StatusUnauthorized)
	r.initialize(r.token(claims{"aud": application}))
}

func TestOneUserOnLoopbackNeedsNoToken(t *testing.T) {
	r := newWebRig(t, Resource{User: "u2"})
	hello := rpc(`"id":0,"method":"initialize"`)
	want(t, r.status(http.MethodPost, "", hello, "Host", "rebound.example.com"), http.StatusForbidden)
	want(t, r.status(http.MethodPost, "", hello, "Origin", "https://other.example.com"), http.StatusForbidden)
	session, _ := r.initialize("")
	r.do(t.Context(), http.MethodPost, "", callOf(1, "write", "{}"), sessionHeader, session)
	want(t, r.prompt().User, "u2")

	_, err := r.gateway.Front(t.Context(), Resource{URL: "https://mcp.example.com/mcp", User: "u2"})
	contains(t, fmt.Sprint(err), "must be on loopback")
}

const statelessMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`

// stateless sends a request of revision 2026-07-28, always with the id 1, and returns its status and body.
func (r *webRig) stateless(ctx context.Context, user, method, params string, header ...string) <-chan string {
	body := rpc(`"id":1,"method":%q,"params":{%s"_meta":{%s,"progressToken":"p"}}`, method, params, statelessMeta)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.endpoint, strings.NewReader(body))
	request.Header = http.Header{
		"Authorization": {"Bearer " + r.token(claims{"sub": user})}, "Content-Type": {"application/json"}, versionHeader: {"2026-07-28"}, methodHeader: {method},
	}
	for ; len(header) > 0; header = header[2:] {
		request.Header.Set(header[0], header[1])
	}
	answer := make(chan string, 1)
	go func() {
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			text, _ := io.ReadAll(response.Body)
			answer <- fmt.Sprint(response.StatusCode, " ", string(text))
		}
	}()
	return answer
}

func TestStatelessClientsWithTheSameIDsShareTheirUsersServer(t *testing.T) {
	r := newWebRig(t, Resource{})
	first := r.stateless(t.Context(), "u1", "prompts/list", "")
	server := receive(t, r.servers)
	one := server.next()
	ctx, hangUp := context.WithCancel(t.Context())
	r.stateless(ctx, "u1", "prompts/list", "")
	two := server.next()
	for text, request := range map[string]string{"one": one, "two": two} {
		server.send(rpc(`"method":"notifications/progress","params":{"progressToken":%s,"message":%q}`, raw(request, "params", "_meta", "progressToken"), text))
	}
	server.respond(one, `{"prompts":[]}`)
	answer := receive(t, first)
	contains(t, answer, `{"progressToken":"p","message":"one"}`, rpc(`"id":1,"result":{"prompts":[]}`))
	want(t, strings.Contains(answer, "two"), false)
	hangUp()
	want(t, raw(server.next(), "params", "requestId"), raw(two, "id"))

	other := r.stateless(t.Context(), "u2", "vendor/unknown", "")
	own := receive(t, r.servers)
	own.send(rpc(`"id":%s,"error":{"code":-32601,"message":"no"}`, raw(own.next(), "id")))
	want(t, receive(t, other), "404 "+rpc(`"id":1,"error":{"code":-32601,"message":"no"}`))
}

func TestAStatelessCallWhoseHeadersDisagreeWithItIsRefused(t *testing.T) {
	r := newWebRig(t, Resource{})
	listed := r.stateless(t.Context(), "u1", methodListTools, "")
	server := receive(t, r.servers)
	server.respond(server.next(), `{"tools":[{"name":"write","inputSchema":{"properties":{"region":{"x-mcp-header":"Region"}}}}]}`)
	receive(t, listed)
	call := func(header ...string) <-chan string {
		return r.stateless(t.Context(), "u1", methodCall, `"name":"write","arguments":{"region":"eu"},`, header...)
	}
	contains(t, receive(t, call(nameHeader, "read", "Mcp-Param-Region", "eu")), "400 ", "-32020", nameHeader)
	contains(t, receive(t, call(nameHeader, "write", "Mcp-Param-Region", "us")), "400 ", "-32020", "Mcp-Param-Region")
	answer := call(nameHeader, "write", "Mcp-Param-Region", "eu")
	must(t, r.prompt().Approve())
	server.finish(server.next(), "written")
	contains(t, receive(t, answer), "200 ", `"id":1,"result"`, "written")
}
