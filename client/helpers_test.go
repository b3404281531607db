package client_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/testbed"
)

const tools = `
tools:
  refund: {tier: tap, title: "Refund {amount} on order {order}"}
  hold: {tier: voice, reversible: true, blast_radius: small, sensitivity: low}
  "get_*": {tier: none}
`

type Refund struct {
	Order  string `json:"order"`
	Amount int    `json:"amount"`
}

func sample() Refund { return Refund{"A-1001", 40} }

func refundRequest() client.Request {
	return client.Request{User: "user@example.com", Tool: "refund", Args: sample()}
}

// fault stands in for the network on one attempt. send passes the attempt on.
type fault func(send func() (*http.Response, error)) (*http.Response, error)

func refuseConnection(func() (*http.Response, error)) (*http.Response, error) {
	return nil, errors.New("connection refused")
}

func loseAnswer(send func() (*http.Response, error)) (*http.Response, error) {
	if response, err := send(); err == nil {
		response.Body.Close()
	}
	return nil, io.ErrUnexpectedEOF
}

func answerWith(status int, body string, header ...string) fault {
	return func(func() (*http.Response, error)) (*http.Response, error) {
		response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		if len(header) > 0 {
			response.Header.Set(header[0], header[1])
		}
		return response, nil
	}
}

// world is a real server, and a client whose network the test can break.
type world struct {
	*argsealtest.Server
	t     *testing.T
	agent *client.Client
	ahead *atomic.Int64

	mu     sync.Mutex
	faults map[string][]fault
	sent   map[string][]string
}

func newWorld(t *testing.T, config string) *world {
	t.Parallel()
	w := &world{Server: argsealtest.Start(t, tools+config), t: t, faults: map[string][]fault{}, sent: map[string][]string{}}
	var err error
	w.agent, err = client.New(client.Config{Server: w.URL + "/", ID: w.ClientID, Secret: w.ClientSecret, HTTPClient: &http.Client{Transport: w}})
	must(t, err)
	w.ahead = client.Hurry(w.agent)
	return w
}

// fail sets what happens to the next attempts at a route, named by its first segment.
func (w *world) fail(route string, faults ...fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults[route] = faults
}

func (w *world) bodies(route string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent[route]
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	route := strings.Split(r.URL.Path, "/")[1]
	next := fault(func(send func() (*http.Response, error)) (*http.Response, error) { return send() })
	w.mu.Lock()
	w.sent[route] = append(w.sent[route], string(body))
	if queued := w.faults[route]; len(queued) > 0 {
		next, w.faults[route] = queued[0], queued[1:]
	}
	w.mu.Unlock()
	return next(func() (*http.Response, error) { return http.DefaultTransport.RoundTrip(r) })
}

func (w *world) approved(r client.Request) client.Approval {
	w.t.Helper()
	w.Answer(argsealtest.Prompt.Approve)
	a, err := w.agent.Ask(w.t.Context(), r)
	must(w.t, err)
	want(w.t, a.Outcome, client.Approved)
	return a
}

// view returns a member of what the server says of an approval.
func (w *world) view(id, member string) string {
	w.t.Helper()
	request, _ := http.NewRequest(http.MethodGet, w.URL+"/approvals/"+id, nil)
	request.SetBasicAuth(w.ClientID, w.ClientSecret)
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return testbed.Field(string(body), member)
}

func (w *world) paused() time.Duration { return time.Duration(w.ahead.Load()) }

func callerOf(a client.Approval) client.Caller { return client.Caller{Token: a.Token, User: a.User} }

func code(err error) string {
	if refused, ok := errors.AsType[*client.Error](err); ok {
		return refused.Code
	}
	return ""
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
		t.Fatalf("got %v, want %v", got, wanted)
	}
}
