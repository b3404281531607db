package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// grace is how long a closing session lets a running call finish.
const grace = 10 * time.Second

var errServerGone = errors.New("the MCP server has stopped")

// session joins one MCP client to one connection to the MCP server.
type session struct {
	*Gateway
	user   string
	server mcp.Connection
	// unprompted takes what the server sends that belongs to no request.
	unprompted sink
	// prefix starts the ids of the calls that the gateway itself makes.
	prefix string

	ctx context.Context
	end context.CancelCauseFunc
	// silent is closed once nothing more can come from the server.
	silent chan struct{}
	// closed is closed once every request that will be answered has been.
	closed chan struct{}
	calls  sync.WaitGroup

	mu       sync.Mutex
	requests map[jsonrpc.ID]*request
	runs     map[jsonrpc.ID]chan<- *jsonrpc.Response
}

// request is one of the caller's that has no answer yet.
type request struct {
	reply         sink
	progressToken string
	// cancel is set for a tool call, which the server does not know by this id.
	cancel context.CancelFunc
}

func (g *Gateway) open(ctx context.Context, user string, unprompted sink) (*session, error) {
	server, err := g.Upstream().Connect(context.WithoutCancel(ctx))
	if err != nil {
		return nil, fmt.Errorf("start the MCP server: %w; check the command after --", err)
	}
	s := &session{
		Gateway: g, user: user, server: server, unprompted: unprompted, prefix: "argseal-" + rand.Text()[:10] + "-",
		silent: make(chan struct{}), closed: make(chan struct{}),
		requests: map[jsonrpc.ID]*request{}, runs: map[jsonrpc.ID]chan<- *jsonrpc.Response{},
	}
	s.ctx, s.end = context.WithCancelCause(ctx)
	go s.listen()
	return s, nil
}

func (s *session) listen() {
	defer close(s.silent)
	for {
		m, err := s.server.Read(context.Background())
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrClosedPipe):
			s.end(errServerGone)
			return
		case err != nil:
			s.end(fmt.Errorf("%w, or sent a message that is broken or over 16 MiB: %w", errServerGone, err))
			return
		}
		s.fromServer(m)
	}
}

// explain turns the end of the caller's messages into the session's result.
func (s *session) explain(err error) error {
	switch cause := context.Cause(s.ctx); {
	case errors.Is(cause, errServerGone):
		return cause
	case cause != nil, errors.Is(err, io.EOF):
		return nil
	}
	return fmt.Errorf("the MCP client sent something other than an MCP message of at most 16 MiB: %w", err)
}

// close ends every wait at once, and the server once its running calls are done.
func (s *session) close() {
	defer close(s.closed)
	// Under the lock, so that no call is added after the wait has begun.
	s.mu.Lock()
	s.end(nil)
	s.mu.Unlock()
	impatient := time.AfterFunc(grace, func() { _ = s.server.Close() })
	s.calls.Wait()
	impatient.Stop()
	if err := s.server.Close(); err != nil {
		s.Log.Warn("the MCP server did not end cleanly", "error", err)
	}
	<-s.silent
	s.mu.Lock()
	unanswered := slices.Collect(maps.Keys(s.requests))
	s.mu.Unlock()
	for _, id := range unanswered {
		s.answer(failure(id, jsonrpc.CodeInternalError, errServerGone.Error()))
	}
}

// fromCaller takes one message. ctx lasts while its sender is there to hear reply.
func (s *session) fromCaller(ctx context.Context, m message, reply sink) {
	r, isRequest := m.(*jsonrpc.Request)
	switch {
	case !isRequest:
	case strings.EqualFold(strings.TrimSpace(r.Method), methodCall):
		// A lenient server might run one that is misspelt, or has no id.
		if r.IsCall() {
			s.startCall(ctx, r, reply)
		}
		return
	case r.Method == methodCancelled && s.cancel(cancelledID(r)):
		return
	case r.IsCall() && !s.admit(r, &request{reply: reply}):
		return
	}
	if err := s.server.Write(context.WithoutCancel(ctx), m); err != nil && isRequest && r.IsCall() {
		s.answer(failure(r.ID, jsonrpc.CodeInternalError, "the MCP server could not be reached"))
	}
}

// admit notes where a request's answer goes, or refuses the request.
func (s *session) admit(r *jsonrpc.Request, open *request) bool {
	open.progressToken = string(metaOf(r).ProgressToken)
	s.mu.Lock()
	fault := ""
	switch {
	case s.ctx.Err() != nil:
		fault = "the session is closing; start a new one"
	case s.requests[r.ID] != nil:
		fault = "a request with this id is still open; give each its own"
	case len(s.requests) >= maxOpenRequests:
		fault = fmt.Sprintf("%d requests are already open; wait for one to end", maxOpenRequests)
	default:
		s.requests[r.ID] = open
		if open.cancel != nil {
			s.calls.Add(1)
		}
	}
	s.mu.Unlock()
	if fault != "" {
		open.reply(failure(r.ID, jsonrpc.CodeInvalidRequest, fault))
	}
	return fault == ""
}

// cancel reports whether the request was a tool call, and so is dealt with.
func (s *session) cancel(id jsonrpc.ID) bool {
	s.mu.Lock()
	open := s.requests[id]
	s.mu.Unlock()
	switch {
	case open == nil:
		return false
	case open.cancel == nil:
		s.forget(id)
	default:
		open.cancel()
	}
	open.reply(nil)
	return open.cancel != nil
}

// forget closes a request, and returns it if it was open.
func (s *session) forget(id jsonrpc.ID) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.requests[id]
	delete(s.requests, id)
	return open
}

func (s *session) answer(response *jsonrpc.Response) {
	if open := s.forget(response.ID); open != nil {
		open.reply(response)
	}
}

func (s *session) fromServer(m message) {
	switch m := m.(type) {
	case *jsonrpc.Request:
		s.sinkFor(m)(m)
	case *jsonrpc.Response:
		s.mu.Lock()
		run := s.runs[m.ID]
		delete(s.runs, m.ID)
		s.mu.Unlock()
		if run != nil {
			run <- m
		} else {
			s.answer(m)
		}
	}
}

// sinkFor keeps progress with its request, so that it arrives before the answer.
func (s *session) sinkFor(r *jsonrpc.Request) sink {
	if token := progressTokenOf(r); token != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, open := range s.requests {
			if open.progressToken == token {
				return open.reply
			}
		}
	}
	return s.unprompted
}
