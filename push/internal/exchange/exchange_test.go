package exchange

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/push"
)

func retryAfter(text string) time.Duration {
	return RetryAfter(http.Header{"Retry-After": {text}}, time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))
}

func TestRetryAfterInBothForms(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "120": 2 * time.Minute, "-1": 0, "soon": 0, "99999999999999999999": (1<<31 - 1) * time.Second,
		"Wed, 02 Jan 2030 03:05:05 GMT": time.Minute, "Wed, 02 Jan 2030 03:00:00 GMT": 0,
		"Fri, 31 Dec 9999 00:00:00 GMT": (1<<31 - 1) * time.Second,
	} {
		if got := retryAfter(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("120")
	f.Add("Fri, 31 Dec 9999 00:00:00 GMT")
	f.Fuzz(func(t *testing.T, text string) {
		if wait := retryAfter(text); wait < 0 || wait+time.Hour < 0 {
			t.Errorf("%q: %v", text, wait)
		}
	})
}

func TestNoAnswerQuotesNothing(t *testing.T) {
	for says, cause := range map[string]error{
		"does not resolve":  &net.DNSError{Name: "secret.example.com"},
		"could not connect": &net.OpError{Op: "dial", Err: errors.New("secret")},
	} {
		f := NoAnswer("the peer", &url.Error{URL: "https://example.com/secret", Err: cause})
		if f.Cause != push.Temporary || f.Unanswered || !strings.Contains(f.Reason, says) || strings.Contains(f.Reason, "secret") {
			t.Errorf("got %+v", f)
		}
	}
}
