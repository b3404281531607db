package gateway

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/testbed"
)

// webServer is an MCP server on HTTP that logs its requests, and can forget its session.
type webServer struct {
	*httptest.Server
	session atomic.Int32
	// unknown is its status for a session that it has forgotten.
	unknown int
	// next, if it has a handler, answers the next request in the server's place.
	next chan func(http.ResponseWriter, *http.Request, *message)

	mu    sync.Mutex
	heard []string
}

func (r *rig) serveOnHTTP(unknown int) (*webServer, link) {
	s := &webServer{unknown: unknown, next: make(chan func(http.ResponseWriter, *http.Request, *message), 4)}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.SetKeepAlivesEnabled(false)
	s.Start()
	r.t.Cleanup(func() { s.Close() })
	var err error
	r.gateway.Upstream, err = Remote(s.URL+"/mcp?key=hunter2", "own-token")
	must(r.t, err)
	r.restart()
	return s, r.connectCaller()
}

func (l link) initialize() {
	l.caller.send(rpc(`"id":0,"method":"initialize"`))
	l.caller.send(rpc(`"method":"notifications/initialized"`))
	l.caller.next()
}

func (s *webServer) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.heard, ", ")
}

func writeJSON(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, text)
}

func (s *webServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m, err := decode(body)
	switch session := r.Header.Get(sessionHeader); {
	case err != nil && r.Header.Get("Last-Event-ID") == "":
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case len(s.next) > 0 && (m == nil || m.isRequest()):
		(<-s.next)(w, r, m)
		return
	case m.Method == methodInitialize:
		w.Header().Set(sessionHeader, fmt.Sprint(s.session.Add(1)))
	case session != fmt.Sprint(s.session.Load()):
		writeJSON(w, s.unknown, rpc(`"id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}`))
		return
	}
	s.mu.Lock()
	s.heard = append(s.heard, m.Method)
	s.mu.Unlock()
	if !m.isRequest() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	writeJSON(w, http.StatusOK, rpc(`"id":%s,"result":{"protocolVersion":"2025-11-25","content":[{"text":"%s %s"}]}`, m.ID, r.Header.Get("Authorization"), r.Header.Get(versionHeader)))
}

const ran = "Bearer own-token 2025-11-25"

func TestACallRunsOnceInANewSessionAfterTheServerRestarts(t *testing.T) {
	for _, unknown := range []int{http.StatusNotFound, http.StatusBadRequest} {
		t.Run(fmt.Sprint(unknown), func(t *testing.T) {
			r := newRig(t, 0)
			s, l := r.serveOnHTTP(unknown)
			l.initialize()
			l.caller.send(rpc(`"id":1,"method":"resources/subscribe","params":{"uri":"a"}`))
			l.caller.next()
			l.caller.send(callOf(2, "write", `{}`))
			p := r.prompt()

			// The server is away when the approval is spent, and comes back with no sessions.
			s.Close()
			s.session.Add(1)
			must(t, p.Approve())
			testbed.Eventually(t, "the redemption", func() bool { return r.approvals("0.status") == "redeemed" })
			listener, err := net.Listen("tcp", s.Listener.Addr().String())
			must(t, err)
			s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
			s.Start()

			want(t, textOf(l.caller.next()), ran)
			const setup = "initialize, notifications/initialized, resources/subscribe, "
			want(t, s.log(), setup+setup+"tools/call")
			r.awaitOutcome("succeeded")
		})
	}
}

func TestABadAnswerFailsOneCallAndNamesItsCause(t *testing.T) {
	r := newRig(t, 0)
	s, l := r.serveOnHTTP(http.StatusNotFound)
	l.initialize()
	for id, c := range []struct {
		status      int
		kind, body  string
		said, cause string
	}{
		{http.StatusUnauthorized, "text/plain", "", phrase.NotStarted, "ARGSEAL_UPSTREAM_TOKEN"},
		{http.StatusTooManyRequests, "text/plain", "", phrase.NotStarted, "HTTP 429"},
		{http.StatusTemporaryRedirect, "text/plain", "", phrase.NotStarted, "redirects"},
		{http.StatusBadGateway, "text/html", "<h1>", phrase.Unknown, "HTTP 502"},
		{http.StatusOK, "text/html", "<h1>", phrase.Unknown, `"text/html"`},
		{http.StatusOK, "application/json", rpc(`"id":"another","result":{}`), phrase.Unknown, "not the request's"},
		{http.StatusOK, eventStream, "data: {broken\n\n", phrase.Unknown, "without an answer"},
	} {
		bad := func(w http.ResponseWriter, _ *http.Request, _ *message) {
			w.Header().Set("Content-Type", c.kind)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}
		s.next <- bad
		l.caller.send(callOf(id, "read", `{}`))
		contains(t, textOf(l.caller.next()), c.said)
		s.next <- bad
		l.caller.send(rpc(`"id":"ping","method":"ping"`))
		contains(t, testbed.Field(l.caller.next(), "error.message"), c.cause)
		l.caller.send(callOf(100+id, "read", `{}`))
		want(t, textOf(l.caller.next()), ran)
	}
	s.Close()
	l.caller.send(callOf(200, "read", `{}`))
	answer := textOf(l.caller.next())
	contains(t, answer, phrase.NotStarted, "connection refused")
	want(t, strings.Contains(answer, "hunter2"), false)
	r.awaitOutcome("failed")
}

func TestAStreamThatTheServerClosesEarlyIsResumed(t *testing.T) {
	s, l := newRig(t, 0).serveOnHTTP(http.StatusNotFound)
	l.initialize()
	s.next <- func(w http.ResponseWriter, _ *http.Request, m *message) {
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\ndata: %s\n\n", m.ID, rpc(`"id":"stray","result":{}`))
	}
	s.next <- func(w http.ResponseWriter, r *http.Request, _ *message) {
		fmt.Fprintf(w, "data: %s\n\n", rpc(`"id":%s,"result":{"content":[{"text":"resumed"}]}`, r.Header.Get("Last-Event-ID")))
	}
	l.caller.send(callOf(1, "read", `{}`))
	want(t, textOf(l.caller.next()), "resumed")
}

func TestHeadersAreMadeFromTheHeldArguments(t *testing.T) {
	r := newRig(t, 0)
	s, l := r.serveOnHTTP(http.StatusNotFound)
	list := func(header string) {
		s.next <- func(w http.ResponseWriter, _ *http.Request, m *message) {
			writeJSON(w, http.StatusOK, rpc(`"id":%s,"result":{"tools":[{"name":"read","inputSchema":{"properties":{"to":{"properties":{"city":{"x-mcp-header":%q}}},
				"n":{"x-mcp-header":"N"},"absent":{"x-mcp-header":"Absent"}}}}]}`, m.ID, header))
		}
	}
	echo := func(w http.ResponseWriter, r *http.Request, m *message) {
		h := r.Header
		writeJSON(w, http.StatusOK, rpc(`"id":%s,"result":{"content":[{"text":%q}]}`, m.ID,
			fmt.Sprint(h[versionHeader], h[methodHeader], h[nameHeader], h["Mcp-Param-N"], h["Mcp-Param-Absent"], h["Mcp-Param-City"], h["Mcp-Param-Town"])))
	}
	call := callOf(1, "read", `{"to":{"city":"Zürich"},"n":7},"_meta":{`+statelessMeta+`}`)
	list("City")
	s.next <- echo
	l.caller.send(call)
	want(t, textOf(l.caller.next()), "[2026-07-28] [tools/call] [read] [7] [] [=?base64?WsO8cmljaA==?=] []")

	s.next <- func(w http.ResponseWriter, _ *http.Request, m *message) {
		writeJSON(w, http.StatusBadRequest, rpc(`"id":%s,"error":{"code":-32020,"message":"header mismatch"}`, m.ID))
	}
	list("Town")
	s.next <- echo
	l.caller.send(call)
	want(t, textOf(l.caller.next()), "[2026-07-28] [tools/call] [read] [7] [] [] [=?base64?WsO8cmljaA==?=]")
}
