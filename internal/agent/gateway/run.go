package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/agent/phrase"
)

// longestRun ends the wait for a server that never answers. The result is then unknown.
const longestRun = time.Hour

// reportEvery gathers outcomes, so that they share a commit instead of each
// holding up the next call's.
const reportEvery = 25 * time.Millisecond

func (c *toolCall) guard() client.Guard {
	return client.Guard{Client: c.Client, Tool: c.params.Name, Log: c.Log}
}

func (c *toolCall) redeem(a client.Approval) (client.Execution, error) {
	return c.guard().Redeem(c.caller, client.Caller{Token: a.Token, User: a.User}, c.args())
}

func (c *toolCall) runUnasked(a client.Approval) *jsonrpc.Response {
	execution, err := c.redeem(a)
	if err != nil {
		return c.refuse(client.Say(err), err)
	}
	response, _ := c.run(c.caller, execution)
	return response
}

// run sends the held arguments to the server, once. An unknown result is not
// recorded, since either outcome would be a guess.
func (c *toolCall) run(ctx context.Context, execution client.Execution) (response *jsonrpc.Response, unknown bool) {
	params := *c.params
	params.Arguments = []byte(execution.Args)
	if response = c.callServer(ctx, execution.ApprovalID, &params); !fromServer(response) {
		if ctx.Err() == nil {
			c.Log.Error("a tool call was started and its result is unknown; it will not be repeated", "tool", params.Name, "approval_id", execution.ApprovalID)
		}
		return notRun(phrase.Unknown, c.meta), true
	}
	c.reports.Go(func() {
		time.Sleep(reportEvery - time.Duration(time.Now().UnixNano())%reportEvery)
		if err := c.guard().Report(context.Background(), execution, succeeded(response), nil); err != nil {
			c.Log.Warn("the outcome of a tool call was not recorded", "approval_id", execution.ApprovalID, "error", err)
		}
	})
	return response, false
}

// fromServer tells the server's own answer from none, and from a transport's report of a broken stream.
func fromServer(response *jsonrpc.Response) bool {
	if response == nil {
		return false
	}
	_, spoken := errors.AsType[*jsonrpc.Error](response.Error)
	return response.Error == nil || spoken
}

// callServer returns nil if no answer comes. The call has an id of the gateway's
// own, because it may outlive the request that started it.
func (s *session) callServer(ctx context.Context, name string, params *callParams) *jsonrpc.Response {
	id, _ := jsonrpc.MakeID(s.prefix + name)
	answered := make(chan *jsonrpc.Response, 1)
	s.mu.Lock()
	s.runs[id] = answered
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runs, id)
	}()
	lasting := context.WithoutCancel(ctx)
	if s.server.Write(lasting, &jsonrpc.Request{ID: id, Method: methodCall, Params: marshal(params)}) != nil {
		return nil
	}
	select {
	case response := <-answered:
		return response
	case <-s.silent:
	case <-ctx.Done():
	case <-time.After(longestRun):
	}
	if len(answered) > 0 {
		return <-answered
	}
	// A server that is gone needs no telling.
	_ = s.server.Write(lasting, &jsonrpc.Request{Method: methodCancelled, Params: marshal(cancellation{id.Raw()})})
	return nil
}
