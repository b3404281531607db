package gateway

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/internal/testbed"
)

const policy = `
users: [{id: u1, email: user@example.com}, {id: u2}]
tools:
  read: {tier: none}
  write: {tier: tap}
  hold: {tier: voice, reversible: true, blast_radius: small, sensitivity: low}
`

// peer is one end of an MCP connection, played by the test a message at a time.
type peer struct {
	t     *testing.T
	conn  mcp.Connection
	heard chan string
}

// newPeer returns an end for the test, and the other for the gateway.
func newPeer(t *testing.T) (*peer, mcp.Transport) {
	ours, theirs := mcp.NewInMemoryTransports()
	conn, _ := ours.Connect(t.Context())
	p := &peer{t, conn, make(chan string, 100)}
	go func() {
		defer conn.Close()
		for {
			m, err := conn.Read(t.Context())
			if err != nil {
				return
			}
			text, _ := jsonrpc.EncodeMessage(m)
			p.heard <- string(text)
		}
	}()
	return p, theirs
}

func rpc(format string, args ...any) string {
	return `{"jsonrpc":"2.0",` + fmt.Sprintf(format, args...) + "}"
}

func callOf(id int, tool, args string) string {
	return rpc(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}`, id, tool, args)
}

// watchedCall asks for progress, whose first notice shows that the call is waiting.
func watchedCall(id int, tool, args string) string {
	return callOf(id, tool, fmt.Sprintf(`%s,"_meta":{"progressToken":"p%d"}`, args, id))
}

func cancelOf(id int) string {
	return rpc(`"method":"notifications/cancelled","params":{"requestId":%d}`, id)
}

func (p *peer) send(text string) {
	p.t.Helper()
	m, err := jsonrpc.DecodeMessage([]byte(text))
	must(p.t, err)
	must(p.t, p.conn.Write(p.t.Context(), m))
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

func (p *peer) next() string { p.t.Helper(); return receive(p.t, p.heard) }

// answer skips progress, and returns the next answer.
func (p *peer) answer() string {
	p.t.Helper()
	for {
		if m := p.next(); testbed.Field(m, "method") != methodProgress {
			return m
		}
	}
}

func (p *peer) finish(call, text string) {
	p.t.Helper()
	p.send(rpc(`"id":%q,"result":{"content":[{"type":"text","text":%q}]}`, testbed.Field(call, "id"), text))
}

func textOf(answer string) string { return testbed.Field(answer, "result.content.0.text") }

// rig is a gateway between a real Argseal and peers.
type rig struct {
	*argsealtest.Server
	t       *testing.T
	gateway *Gateway
	servers chan *peer
}

func newRig(t *testing.T, hold time.Duration, config ...string) *rig {
	t.Parallel()
	r := &rig{Server: argsealtest.Start(t, policy+strings.Join(config, "\n")), t: t, servers: make(chan *peer, 16)}
	r.gateway = New(Options{Client: r.Client, Hold: hold, Upstream: func() mcp.Transport {
		server, transport := newPeer(t)
		r.servers <- server
		return transport
	}})
	return r
}

// link is one session.
type link struct {
	caller, server *peer
	ended          chan error
}

func (r *rig) connect() link {
	caller, transport := newPeer(r.t)
	ended, done := make(chan error, 1), make(chan struct{})
	go func() { ended <- r.gateway.Serve(r.t.Context(), "user@example.com", transport); close(done) }()
	r.t.Cleanup(func() { <-done })
	return link{caller, receive(r.t, r.servers), ended}
}

// quiet shows that the gateway has dealt with all that was sent, and has sent the server nothing.
func (l link) quiet() {
	l.caller.t.Helper()
	mark := rpc(`"method":"notifications/mark"`)
	l.caller.send(mark)
	want(l.caller.t, l.server.next(), mark)
}

func (r *rig) prompt() argsealtest.Prompt {
	r.t.Helper()
	p, err := r.Next(r.t.Context())
	must(r.t, err)
	return p
}

// approvals returns a member of the list of u1's approvals, which is newest first.
func (r *rig) approvals(path string) string {
	request, _ := http.NewRequest(http.MethodGet, r.URL+"/approvals?login_hint=u1", nil)
	request.SetBasicAuth(r.ClientID, r.ClientSecret)
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return testbed.Field(string(body), "approvals."+path)
}

func (r *rig) awaitCallers(count int) {
	testbed.Eventually(r.t, "the callers to come or go", func() bool {
		r.gateway.held.mu.Lock()
		defer r.gateway.held.mu.Unlock()
		callers := 0
		for _, h := range r.gateway.held.calls {
			callers += h.callers
		}
		return callers == count
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("got  %v\nwant %v", got, wanted)
	}
}
