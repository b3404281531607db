package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// errNoAnswer stands for a failure whose own text could hold the server's URL, and a key in it.
var errNoAnswer = errors.New("the MCP server gave no answer; check --upstream and its token")

// Remote returns the way to an MCP server on streamable HTTP. token, if any, is
// the gateway's own: a caller's is never passed on.
func Remote(endpoint, token string) (func() mcp.Transport, error) {
	if _, err := secureURL("--upstream", endpoint); err != nil {
		return nil, err
	}
	return func() mcp.Transport { return &remote{endpoint: endpoint, token: token, incoming: make(chan message)} }, nil
}

// remote is the SDK's connection, with the two things that the SDK does only for
// a session of its own: naming the version, and listening between requests.
type remote struct {
	mcp.Connection
	endpoint, token string

	ctx       context.Context
	stop      context.CancelFunc
	incoming  chan message
	greeting  atomic.Pointer[jsonrpc.ID]
	version   atomic.Pointer[string]
	listening sync.Once
}

func (c *remote) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	// A redirect would send a call, and the token, a second time.
	once := &http.Client{Transport: c, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if c.Connection, err = (&mcp.StreamableClientTransport{Endpoint: c.endpoint, HTTPClient: once}).Connect(ctx); err != nil {
		return nil, err
	}
	go func() {
		defer c.stop()
		for {
			m, err := c.Connection.Read(c.ctx)
			if err != nil {
				return
			}
			c.deliver(m)
		}
	}()
	return c, nil
}

func (c *remote) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	if version := c.version.Load(); version != nil {
		r.Header.Set("Mcp-Protocol-Version", *version)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (c *remote) deliver(m message) {
	if response, ok := m.(*jsonrpc.Response); ok {
		if id := c.greeting.Load(); id != nil && *id == response.ID && response.Error == nil && c.greeting.CompareAndSwap(id, nil) {
			c.version.Store(new(peek[struct {
				Version string `json:"protocolVersion"`
			}](response.Result).Version))
		}
	}
	select {
	case c.incoming <- m:
	case <-c.ctx.Done():
	}
}

func (c *remote) Read(ctx context.Context) (message, error) {
	select {
	case m := <-c.incoming:
		return m, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write does not wait for a request's answer, which may itself wait for a later message.
func (c *remote) Write(_ context.Context, m message) error {
	r, ok := m.(*jsonrpc.Request)
	if !ok || !r.IsCall() {
		err := c.Connection.Write(c.ctx, m)
		if ok && r.Method == "notifications/initialized" {
			c.listening.Do(func() { go c.listen() })
		}
		return err
	}
	if r.Method == "initialize" {
		c.greeting.Store(&r.ID)
	}
	go func() {
		err := c.Connection.Write(c.ctx, m)
		if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && refused.Code != codeRejected {
			c.deliver(&jsonrpc.Response{ID: r.ID, Error: refused})
		} else if err != nil {
			c.deliver(&jsonrpc.Response{ID: r.ID, Error: errNoAnswer})
		}
	}()
	return nil
}

// codeRejected is how the SDK marks a failure of its own transport.
const codeRejected = -32005

func (c *remote) Close() error {
	defer c.stop()
	if c.Connection.Close() != nil {
		return errNoAnswer
	}
	return nil
}

// listen takes the server's unprompted messages, unless it offers no stream of them.
func (c *remote) listen() {
	for c.listenOnce() {
		select {
		case <-time.After(2 * time.Second):
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *remote) listenOnce() (again bool) {
	request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, c.endpoint, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	if id := c.SessionID(); id != "" {
		request.Header.Set(sessionHeader, id)
	}
	response, err := c.RoundTrip(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode >= http.StatusInternalServerError
	}
	readEvents(response.Body, c.deliver)
	return true
}

// readEvents passes on each server-sent event that is an MCP message.
func readEvents(stream io.Reader, each func(message)) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	var data []byte
	for lines.Scan() && len(data) <= mcp.DefaultMaxLineLength {
		if part, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(append(data, part...), '\n')
		} else if len(lines.Bytes()) == 0 && data != nil {
			if m, err := jsonrpc.DecodeMessage(data); err == nil {
				each(m)
			}
			data = nil
		}
	}
}
