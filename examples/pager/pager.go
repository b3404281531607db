// Package pager is an example of a program's own channel. It posts each message
// to a paging service that takes a form with the fields to and text. Its API is
// not promised.
//
//	options.Channels = map[string]push.Channel{"pager": pager.New("https://pager.example.com/send")}
package pager

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/argseal/argseal/push"
)

// Channel is a [push.Channel] and a [push.Addresser].
type Channel struct{ url string }

// New returns the channel for the service at that URL.
func New(url string) *Channel { return &Channel{url} }

// Addresses pages people at their phone number.
func (*Channel) Addresses(p push.Person) []string { return []string{p.Phone} }

// Send makes one try. A failure's Reason is logged, so it never quotes an error,
// which may hold the address or the link.
func (c *Channel) Send(ctx context.Context, m *push.Message) (ref string, err error) {
	form := url.Values{"to": {m.To}, "text": {m.Words.Subject + "\n" + m.Words.Body + "\n" + m.URL}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, strings.NewReader(form.Encode()))
	if err != nil {
		return "", &push.Failure{Cause: push.Misconfigured, Reason: "the pager's URL is not valid", Fix: "correct it"}
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", &push.Failure{Cause: push.Temporary, Reason: "the pager did not answer", Fix: "check that it is up", Unanswered: true}
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusOK {
		return "", nil
	}
	failure := &push.Failure{Cause: push.Refused, Reason: "the pager answered HTTP " + strconv.Itoa(answer.StatusCode), Fix: "look in its log"}
	if answer.StatusCode >= http.StatusInternalServerError {
		failure.Cause = push.Temporary
	}
	return "", failure
}
