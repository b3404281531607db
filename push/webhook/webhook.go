// Package webhook posts messages to the operator's own URL, signed as Standard
// Webhooks specifies. It follows no redirect.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/exchange"
)

const peer = "the webhook's receiver"

type channel struct {
	url       string
	signer    *standardwebhooks.Webhook
	transport *http.Transport
}

// New returns the channel. secret is "whsec_" and a key in base64.
func New(url, secret string) (push.Channel, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("is not a webhook secret; write whsec_ and then the output of `openssl rand -base64 32`")
	}
	return &channel{url, signer, exchange.NewTransport()}, nil
}

func (c *channel) Send(ctx context.Context, m *push.Message) (string, error) {
	request, err := c.request(ctx, m)
	if err != nil {
		return "", &push.Failure{Cause: push.Misconfigured, Reason: "the webhook's request cannot be built", Fix: "check channels.webhook.url"}
	}
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return "", exchange.NoAnswer(peer, err)
	}
	defer exchange.Discard(answer.Body)
	if answer.StatusCode/100 != 2 {
		return "", exchange.Status(peer, answer.StatusCode, answer.Header)
	}
	return "", nil
}

func (c *channel) request(ctx context.Context, m *push.Message) (*http.Request, error) {
	body, err := encode(m)
	if err != nil {
		return nil, err
	}
	// The receiver compares this with its own clock, so it is not the store's.
	sent := time.Now()
	signature, err := c.signer.Sign(m.ID, sent, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"User-Agent":        {"argseal"},
		"Webhook-Id":        {m.ID},
		"Webhook-Timestamp": {strconv.FormatInt(sent.Unix(), 10)},
		"Webhook-Signature": {signature},
		// This is not sent. It lets net/http try again at once on a kept
		// connection that the receiver has closed.
		"Idempotency-Key": nil,
	}
	return request, nil
}

type envelope[T any] struct {
	Type      push.Kind `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      T         `json:"data"`
}

type user struct {
	ID string `json:"id"`
}

type requested struct {
	Approval       string    `json:"approval_id"`
	User           user      `json:"user"`
	Client         string    `json:"client"`
	Title          string    `json:"title"`
	BindingMessage string    `json:"binding_message"`
	URL            string    `json:"url"`
	Card           string    `json:"card"`
	Expires        time.Time `json:"expires_at"`
}

type closed struct {
	Approval string `json:"approval_id"`
	User     user   `json:"user"`
	Status   string `json:"status"`
}

type told struct {
	User   user   `json:"user"`
	Notice string `json:"notice,omitzero"`
	Text   string `json:"text"`
}

func encode(m *push.Message) ([]byte, error) {
	switch to, card := (user{m.User}), &m.Card; m.Kind {
	case push.Prompt:
		return wrap(m, requested{m.Approval, to, card.Client, card.Title, card.BindingMessage, m.URL, card.Digest, m.Expires})
	case push.Closed:
		return wrap(m, closed{m.Approval, to, m.Status})
	default:
		return wrap(m, told{to, m.Topic, m.Words.Body})
	}
}

func wrap[T any](m *push.Message, data T) ([]byte, error) {
	return json.Marshal(&envelope[T]{m.Kind, m.Time, data}, jsontext.AllowInvalidUTF8(true))
}
