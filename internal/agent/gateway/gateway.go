// Package gateway stands between an MCP client and an unmodified MCP server. It
// relays every message as it is, but for tool calls, which run only on a token
// that it has just redeemed.
//
// It is a client of Argseal like any other. It may not read a tool's
// annotations, description or result to decide anything, nor take the user from
// a message.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/argseal/argseal/client"
)

// DefaultHold leaves time to run the call before the 60 seconds after which
// common MCP clients give up.
const DefaultHold = 45 * time.Second

// Options configure a gateway.
type Options struct {
	// Client both asks and redeems.
	Client *client.Client
	// Upstream returns the way to the MCP server, for one session.
	Upstream func() mcp.Transport
	// Scopes go with every request, for tools that demand some.
	Scopes []string
	// Hold is how long one tool call waits for the person.
	Hold time.Duration
	Log  *slog.Logger
}

// Gateway holds what its sessions share, so that a repeat finds its call from any of them.
type Gateway struct {
	Options
	held heldCalls
	// reports are outcomes on their way to Argseal, which no caller waits for.
	reports sync.WaitGroup
}

// New returns a gateway that has started nothing.
func New(options Options) *Gateway {
	options.Hold = cmp.Or(options.Hold, DefaultHold)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Gateway{Options: options, held: heldCalls{calls: map[callKey]*heldCall{}}}
}

// Serve relays one session for one user, until either side or ctx ends it.
func (g *Gateway) Serve(ctx context.Context, user string, front mcp.Transport) error {
	caller, err := front.Connect(ctx)
	if err != nil {
		return err
	}
	defer caller.Close()
	toCaller := func(m message) {
		if m != nil {
			// If a write fails the client has gone, which the next read reports.
			_ = caller.Write(context.Background(), m)
		}
	}
	s, err := g.open(ctx, user, toCaller)
	if err != nil {
		return err
	}
	defer g.reports.Wait()
	defer s.close()
	for {
		m, err := caller.Read(s.ctx)
		if err != nil {
			return s.explain(err)
		}
		s.fromCaller(s.ctx, m, toCaller)
	}
}
