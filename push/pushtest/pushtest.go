// Package pushtest holds what the tests of all channels share.
package pushtest

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/push"
)

// Link is the sample prompt's. Its secret is as long as a real one.
const Link = "https://approve.example.com/a/AZt0c2FtcGxlLWxpbmstc2VjcmV0LTAxMjM0NTY3ODkw"

// Prompt returns a prompt with five minutes left.
func Prompt(to string) *push.Message {
	now := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	return &push.Message{
		Kind: push.Prompt, ID: "msg_sample_0", User: "u1", To: to, Time: now, Expires: now.Add(5 * time.Minute),
		Approval: "sample", URL: Link, TapSuffices: true,
		Card: push.Card{
			Digest: "digest", Client: "Support line", Title: "Refund $240.00 on order 8821", BindingMessage: "Approve the refund",
			Lines: []push.Line{{Label: "Amount", Value: "$240.00"}, {Label: "order", Value: "8821"}},
		},
		Words: push.Words{
			Locale: "en", Direction: "ltr", Subject: "Support line asks for your approval", Body: "Answer within 5 min.",
			Brief: "Support line: approve? 5 min left", Caution: "Do not forward this.", Quote: "In its words:", More: "Open it for more.",
			Open: "Open", Approve: "Approve", Deny: "Deny",
		},
	}
}

// Send sends a message that must be taken.
func Send(t *testing.T, channel push.Channel, m *push.Message) (ref string) {
	t.Helper()
	ref, err := channel.Send(t.Context(), m)
	if err != nil {
		t.Fatalf("send: %+v", err)
	}
	return ref
}

// Fail sends a message that must fail with that cause, name a fix, and give
// away neither its address nor its link.
func Fail(ctx context.Context, t *testing.T, channel push.Channel, m *push.Message, cause push.Cause) push.Failure {
	t.Helper()
	_, err := channel.Send(ctx, m)
	f, ok := errors.AsType[*push.Failure](err)
	switch {
	case !ok:
		t.Fatalf("got %v, want a failure", err)
	case f.Cause != cause || f.Reason == "" || f.Fix == "":
		t.Errorf("got %+v, want cause %d with a reason and a fix", *f, cause)
	case strings.Contains(f.Reason+f.Fix, m.To) || strings.Contains(f.Reason+f.Fix, Link) || strings.Contains(f.Reason, "127.0.0.1"):
		t.Errorf("the failure gives something away: %+v", *f)
	}
	return *f
}

// Case is a vendor's fault and what a channel must make of it.
type Case struct {
	Fault standin.Fault
	Cause push.Cause
	// Says is part of the reason, and Wait is the RetryAfter.
	Says string
	Wait time.Duration
}

// Network returns the cases that every channel has.
func Network() []Case {
	return []Case{{Fault: standin.Fault{Hang: true}, Says: "in time"}, {Fault: standin.Fault{Drop: true}, Says: "broke"}}
}

// HTTP returns the cases that every channel over HTTP has.
func HTTP() []Case {
	return append(Network(),
		Case{Fault: standin.Fault{Status: http.StatusBadGateway, Body: "<html>Bad gateway</html>"}, Says: "502"},
		Case{Fault: standin.Fault{Status: http.StatusServiceUnavailable}.RetryAfter("9"), Says: "503", Wait: 9 * time.Second},
		Case{Fault: standin.Fault{Status: http.StatusTooManyRequests}.RetryAfter("7"), Says: "429", Wait: 7 * time.Second},
		Case{Fault: standin.Fault{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"?moved"}}}, Cause: push.Misconfigured, Says: "307"},
	)
}

// Vendor is a stand-in.
type Vendor interface {
	FailAlways(...standin.Fault)
	Tries() int
}

// Check runs each case on a new stand-in, and wants exactly one try for each.
func Check(t *testing.T, cases []Case, start func(*testing.T) (Vendor, push.Channel, *push.Message)) {
	for _, c := range cases {
		t.Run(c.Says, func(t *testing.T) {
			t.Parallel()
			vendor, channel, m := start(t)
			vendor.FailAlways(c.Fault)
			ctx := t.Context()
			if c.Fault.Hang {
				ctx = expiring(ctx, func() bool { return vendor.Tries() > 0 })
			}
			f := Fail(ctx, t, channel, m, c.Cause)
			if !strings.Contains(f.Reason, c.Says) || f.RetryAfter != c.Wait || f.Unanswered != (c.Fault.Hang || c.Fault.Drop || strings.Contains(c.Says, "confirm")) {
				t.Errorf("got %+v, want %+v", f, c)
			}
			if vendor.Tries() != 1 {
				t.Errorf("the vendor saw %d tries, want 1", vendor.Tries())
			}
		})
	}
}

// expiring returns a context whose time runs out once a condition holds,
// however slow the machine is.
func expiring(parent context.Context, due func() bool) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for !due() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx
}
