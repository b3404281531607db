package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/agent/phrase"
)

const progressEvery = 5 * time.Second

// toolCall is one request to call a tool.
type toolCall struct {
	*session
	params *callParams
	meta   meta
	reply  sink
	// caller lasts while somebody waits for the answer; hold, for Hold at most.
	caller, hold context.Context
}

func (s *session) startCall(ctx context.Context, r *jsonrpc.Request, reply sink) {
	params, err := readCall(r)
	if err != nil {
		reply(failure(r.ID, jsonrpc.CodeInvalidParams, err.Error()))
		return
	}
	caller, cancel := context.WithCancel(ctx)
	if !s.admit(r, &request{reply: reply, cancel: cancel}) {
		cancel()
		return
	}
	go func() {
		defer s.calls.Done()
		defer cancel()
		hold, stop := context.WithTimeout(caller, s.Hold)
		defer stop()
		call := &toolCall{session: s, params: params, meta: metaOf(r), reply: reply, caller: caller, hold: hold}
		response := *call.settle()
		response.ID = r.ID
		s.forget(r.ID)
		// A cancelled request gets no answer, but one that the session's end cut short does.
		if caller.Err() == nil || s.ctx.Err() != nil {
			reply(&response)
		}
	}()
}

func (c *toolCall) settle() *jsonrpc.Response {
	hash, err := binding.Hash(c.params.Arguments)
	if err != nil {
		// Argseal will refuse these too, and record that.
		hash = binding.HashCanonical(c.params.Arguments)
	}
	h := c.held.join(callKey{c.user, c.params.Name, hash})
	defer c.held.leave(h)
	select {
	case h.turn <- struct{}{}:
	case <-c.caller.Done():
		return c.notYet(client.Approval{})
	}
	release := sync.OnceFunc(func() { <-h.turn })
	defer release()

	if h.approval.ID == "" {
		a, err := c.Client.Start(c.hold, client.Request{User: c.user, Tool: c.params.Name, Args: c.args(), Scopes: c.Scopes})
		switch a.Outcome {
		case client.Approved:
			// Policy lets this run unasked, so each such call is its own.
			release()
			return c.runUnasked(a)
		case client.Pending:
			h.approval, h.keep = a, a.Expires.Add(time.Minute)
			if a.ShortCode != "" {
				// The person cannot approve until the model has told them the code.
				return c.notYet(a)
			}
		default:
			return c.refuse(a.Say, err)
		}
	}
	if h.result == nil {
		if response := c.advance(h); response != nil {
			return response
		}
		h.keep = time.Now().Add(remembered)
	}
	if c.caller.Err() == nil && !h.unknown {
		c.held.retire(h)
	}
	return h.result
}

// advance takes a held call to its result, or returns what to answer meanwhile.
func (c *toolCall) advance(h *heldCall) *jsonrpc.Response {
	var err error
	h.approval, err = c.await(h.approval)
	switch h.approval.Outcome {
	case client.Pending:
		return c.notYet(h.approval)
	case client.Approved:
	default:
		h.result = c.refuse(h.approval.Say, err)
		return nil
	}
	execution, err := c.redeem(h.approval)
	refused, _ := errors.AsType[*client.Error](err)
	switch {
	case refused != nil && refused.Code == "already_redeemed":
		// Only this gateway had the token: an earlier caller left as it was being spent.
		h.result = c.refuse(phrase.Lost, err)
	case refused != nil:
		h.result = c.refuse(client.Say(err), err)
	case err != nil:
		return c.refuse(phrase.Unavailable, err)
	default:
		// Redemption is the commit point. If the caller leaves now, their repeat gets the result.
		h.result, h.unknown = c.run(context.WithoutCancel(c.caller), execution)
	}
	return nil
}

// await waits for the person, and collects the token only if the caller is still there.
func (c *toolCall) await(a client.Approval) (_ client.Approval, err error) {
	defer c.showProgress(a.Say)()
	for err == nil && a.Outcome == client.Pending {
		if a, err = c.Client.Wait(c.hold, a); err == nil {
			a, err = c.Client.Collect(c.hold, a)
		}
	}
	return a, err
}

func (c *toolCall) showProgress(sentence string) (stop func()) {
	if len(c.meta.ProgressToken) == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(c.hold)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for count := 1; ctx.Err() == nil; count++ {
			c.reply(progress(c.meta, count, sentence))
			select {
			case <-time.After(progressEvery):
			case <-ctx.Done():
			}
		}
	})
	return func() { cancel(); ticking.Wait() }
}

func (c *toolCall) notYet(a client.Approval) *jsonrpc.Response {
	if a.Say == "" {
		return notRun(phrase.Unavailable, c.meta)
	}
	return notRun(a.Say+" "+phrase.Repeat, c.meta)
}

// refuse gives the model the sentence, and the operator the cause.
func (c *toolCall) refuse(sentence string, cause error) *jsonrpc.Response {
	if cause != nil && c.caller.Err() == nil {
		c.Log.Warn("a tool call was not run", "tool", c.params.Name, "error", cause)
	}
	return notRun(sentence, c.meta)
}

// args are the caller's own bytes: a decoder would round numbers and merge keys.
func (c *toolCall) args() json.RawMessage { return json.RawMessage(c.params.Arguments) }
