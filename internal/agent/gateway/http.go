package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	sessionHeader = "Mcp-Session-Id"
	metadataPath  = "/.well-known/oauth-protected-resource"
	maxMessage    = 4 << 20
)

// Front serves the gateway over streamable HTTP.
//
// The SDK's own handler serves an mcp.Server. A relay cannot use it: it refuses
// methods that it does not know, and does not say when a caller has hung up.
type Front struct {
	gateway  *Gateway
	verifier *verifier
	url      *url.URL
	metadata http.Handler
	sessions webSessions
}

// Front finds the issuer's keys. Its sessions last until ctx ends.
func (g *Gateway) Front(ctx context.Context, resource Resource) (*Front, error) {
	public, err := secureURL("--url", resource.URL)
	if err != nil {
		return nil, err
	}
	verifier, err := newVerifier(ctx, resource)
	if err != nil {
		return nil, err
	}
	return &Front{
		gateway: g, verifier: verifier, url: public, sessions: webSessions{ctx: ctx, open: map[string]*webSession{}},
		metadata: auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
			Resource: resource.URL, AuthorizationServers: []string{resource.Issuer}, BearerMethodsSupported: []string{"header"},
		}),
	}, nil
}

// Wait returns once the front's context has ended and every session is closed.
func (f *Front) Wait() {
	<-f.sessions.ctx.Done()
	f.sessions.wait()
	f.gateway.reports.Wait()
}

func (f *Front) origin() string { return f.url.Scheme + "://" + f.url.Host }

func (f *Front) ownMetadataPath() string { return metadataPath + strings.TrimSuffix(f.url.Path, "/") }

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch origin := r.Header.Get("Origin"); {
	case r.URL.Path == metadataPath, r.URL.Path == f.ownMetadataPath():
		f.metadata.ServeHTTP(w, r)
	case r.URL.Path != cmp.Or(f.url.Path, "/"):
		http.Error(w, "the MCP endpoint is "+f.url.String(), http.StatusNotFound)
	case origin != "" && origin != f.origin():
		http.Error(w, "requests from another site's pages are refused", http.StatusForbidden)
	default:
		if token := f.authenticate(w, r); token != nil {
			f.serve(w, r, token)
		}
	}
}

// authenticate is the only reader of the bearer token, which goes no further.
func (f *Front) authenticate(w http.ResponseWriter, r *http.Request) *auth.TokenInfo {
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", f.origin()+f.ownMetadataPath())
	err := errors.New("send a bearer token from " + f.verifier.Issuer)
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		var token *auth.TokenInfo
		if token, err = f.verifier.verify(r.Context(), strings.TrimSpace(bearer)); err == nil {
			return token
		}
		challenge += `, error="invalid_token"`
	}
	if errors.Is(err, errKeysUnavailable) {
		f.unavailable(w, err)
		return nil
	}
	w.Header().Set("WWW-Authenticate", challenge)
	http.Error(w, err.Error(), http.StatusUnauthorized)
	return nil
}

func (f *Front) unavailable(w http.ResponseWriter, cause error) {
	f.gateway.Log.Error("a request could not be served", "error", cause)
	w.Header().Set("Retry-After", "5")
	http.Error(w, "the gateway cannot serve this right now; try again", http.StatusServiceUnavailable)
}

func (f *Front) serve(w http.ResponseWriter, r *http.Request, token *auth.TokenInfo) {
	var m message
	switch r.Method {
	case http.MethodGet, http.MethodDelete:
	case http.MethodPost:
		if m = readMessage(w, r); m == nil {
			return
		}
	default:
		w.Header().Set("Allow", "GET, POST, DELETE")
		http.Error(w, "use GET, POST or DELETE", http.StatusMethodNotAllowed)
		return
	}
	s := f.sessionFor(w, r, m, token.UserID)
	if s == nil {
		return
	}
	defer f.sessions.release(s)
	switch r.Method {
	case http.MethodPost:
		s.post(w, r, m)
	case http.MethodGet:
		ctx, cancel := context.WithDeadline(r.Context(), token.Expiration)
		defer cancel()
		s.get(ctx, w)
	case http.MethodDelete:
		s.end(nil)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (f *Front) sessionFor(w http.ResponseWriter, r *http.Request, m message, user string) *webSession {
	request, _ := m.(*jsonrpc.Request)
	switch id := r.Header.Get(sessionHeader); {
	case id != "":
		s := f.sessions.find(id, user)
		if s == nil {
			http.Error(w, "no such session; initialize a new one", http.StatusNotFound)
		}
		return s
	case request != nil && request.IsCall() && request.Method == "initialize":
		s, err := f.sessions.start(f.gateway, user)
		if err != nil {
			f.unavailable(w, err)
			return nil
		}
		w.Header().Set(sessionHeader, s.id)
		return s
	case request != nil && metaOf(request).Version != "":
		refuseSessionless(w, request)
	default:
		http.Error(w, "send initialize first, and then its "+sessionHeader+" with each request", http.StatusBadRequest)
	}
	return nil
}

// refuseSessionless sends a client of revision 2026-07-28 back to one with
// sessions, without which users would share one server process.
func refuseSessionless(w http.ResponseWriter, request *jsonrpc.Request) {
	older := slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(version string) bool { return version >= "2026-07-28" })
	body, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{
		Code: mcp.CodeUnsupportedProtocolVersion, Message: "over HTTP this gateway needs a session; send initialize",
		Data: marshal(mcp.UnsupportedProtocolVersionData{Supported: older, Requested: metaOf(request).Version}),
	}})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = w.Write(body)
}

func readMessage(w http.ResponseWriter, r *http.Request) message {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the message is over the limit of 4 MiB; send less", http.StatusRequestEntityTooLarge)
		return nil
	}
	if err == nil {
		if m, err := jsonrpc.DecodeMessage(body); err == nil {
			return m
		}
	}
	http.Error(w, "the body must be one JSON-RPC message; send a batch's messages one by one", http.StatusBadRequest)
	return nil
}
