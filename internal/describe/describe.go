// Package describe asks a tool's own back end for the facts that a card shows
// beside the arguments. Any failure is an outage: a card is never made without
// the facts that the operator asked for.
package describe

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/card"
	"github.com/argseal/argseal/internal/config"
)

// Describer posts signed questions to the URLs in the config.
type Describer struct {
	client *http.Client
}

// New returns a describer. It opens no connection until it is used.
func New() *Describer {
	return &Describer{&http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: maxAnswer,
		},
		// A redirect would take the signed arguments to where the operator never sent them.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type question struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      call      `json:"data"`
}

type call struct {
	ClientID string         `json:"client_id"`
	User     user           `json:"user"`
	Tool     string         `json:"tool"`
	Args     jsontext.Value `json:"args"`
	ArgsHash string         `json:"args_hash"`
	Version  string         `json:"version,omitzero"`
	Resource string         `json:"resource,omitzero"`
	Revision string         `json:"resource_revision,omitzero"`
}

type user struct {
	ID string `json:"id"`
}

// Describe returns what the tool's back end says of the call, or nil if it has none.
func (d *Describer) Describe(ctx context.Context, tool *config.Tool, r *approval.Request) (*card.Description, error) {
	if tool.Describe == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tool.Describe.Timeout)
	defer cancel()
	description, err := d.ask(ctx, tool.Describe, r)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The URL may hold a secret.
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("describe a call to %s: %w", r.Tool(), err)
	}
	return description, nil
}

func (d *Describer) ask(ctx context.Context, backEnd *config.Describe, r *approval.Request) (*card.Description, error) {
	request, err := newRequest(ctx, backEnd, r)
	if err != nil {
		return nil, err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the back end answered with status %d, not 200", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	}
	return parse(body)
}

func newRequest(ctx context.Context, backEnd *config.Describe, r *approval.Request) (*http.Request, error) {
	c, id, now := r.Call, "msg_"+rand.Text(), time.Now().UTC().Truncate(time.Second)
	body, err := json.Marshal(question{"call.describe", now, call{r.Client, user{r.User}, c.Tool, c.Args, c.ArgsHash, c.Version, c.Resource, c.Revision}})
	if err != nil {
		return nil, err
	}
	signer, err := webhooks.NewWebhook(string(backEnd.Secret))
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, backEnd.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	// The question changes nothing, so net/http may send it again when a kept
	// connection turns out to be closed. An empty value says so, and is not sent.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}
