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
	"github.com/modelcontextprotocol/go-sdk/mcp"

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

func newWebRig(t *testing.T, userClaim string) *webRig {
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
	front, err := r.gateway.Front(t.Context(), Resource{URL: r.endpoint, Issuer: r.issuer, UserClaim: userClaim})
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
	r := newWebRig(t, "email")
	good, hello := r.token(claims{"email": "user@example.com"}), rpc(`"id":0,"method":"initialize"`)
	r.keysDown.Store(true)
	want(t, r.status(http.MethodPost, good, hello), http.StatusServiceUnavailable)
	r.keysDown.Store(false)

	_, otherKey, _ := ed25519.GenerateKey(nil)
	forger := &webRig{rig: r.rig, endpoint: r.endpoint, issuer: r.issuer, key: otherKey}
	metadata := strings.TrimSuffix(r.endpoint, "/mcp") + metadataPath + "/mcp"
	for name, token := range map[string]string{
		"none":       "",
		"forged":     forger.token(claims{"email": "a"}),
		"unsigned":   "eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + ".",
		"audience":   r.token(claims{"email": "a", "aud": "https://other.example.com"}),
		"issuer":     r.token(claims{"email": "a", "iss": "https://other.example.com"}),
		"expired":    r.token(claims{"email": "a", "exp": 1}),
		"endless":    r.token(claims{"email": "a", "exp": nil}),
		"bound":      r.token(claims{"email": "a", "cnf": claims{"jkt": "x"}}),
		"unverified": r.token(claims{"email": "a", "email_verified": false}),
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
	r := newWebRig(t, "")
	own, other, note := r.token(nil), r.token(claims{"sub": "u2"}), rpc(`"method":"notifications/initialized"`)
	session, _ := r.initialize(own)
	want(t, r.status(http.MethodPost, other, note, sessionHeader, session), http.StatusNotFound)
	want(t, r.status(http.MethodPost, own, note), http.StatusBadRequest)
	want(t, r.status(http.MethodPost, own, "["+note+"]", sessionHeader, session), http.StatusBadRequest)
	want(t, r.status(http.MethodPost, own, strings.Repeat(" ", maxMessage+1), sessionHeader, session), http.StatusRequestEntityTooLarge)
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
	r := newWebRig(t, "")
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

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestTheSDKsClientReachesTheSDKsServerOnHTTPWithoutItsToken(t *testing.T) {
	r := newWebRig(t, "")
	server := mcp.NewServer(&mcp.Implementation{Name: "sample"}, nil)
	open := map[string]any{"type": "object"}
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: open}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		err := call.Session.Ping(ctx, nil)
		header := call.Extra.Header
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: header.Get("Authorization") + " " + header.Get("Mcp-Protocol-Version")}}}, err
	})
	var broken, listening atomic.Bool
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if broken.CompareAndSwap(true, false) {
			panic(http.ErrAbortHandler)
		}
		listening.CompareAndSwap(false, request.Method == http.MethodGet)
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(upstream.Close)
	var err error
	r.gateway.Upstream, err = Remote(upstream.URL, "the-gateways-own")
	must(t, err)

	var changed atomic.Bool
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed.Store(true) },
	}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: r.endpoint, HTTPClient: &http.Client{Transport: bearer(r.token(nil))}}, nil)
	must(t, err)
	defer session.Close()
	read := func() string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "read"})
		must(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	want(t, read(), "Bearer the-gateways-own "+session.InitializeResult().ProtocolVersion)
	testbed.Eventually(t, "an unprompted notification", func() bool {
		server.AddTool(&mcp.Tool{Name: "new", InputSchema: open}, nil)
		time.Sleep(50 * time.Millisecond)
		return listening.Load() && changed.Load()
	})
	broken.Store(true)
	want(t, read(), phrase.Unknown)
}
