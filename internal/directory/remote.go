package directory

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
	lru "github.com/hashicorp/golang-lru/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/singleflight"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/person"
)

const (
	maxAnswer     = 64 << 10
	cachedAnswers = 4096
)

// remote is the lookup webhook. Its errors are outages, never refusals: only a
// well-formed empty list says that there is no such user.
type remote struct {
	config.Lookup
	salvage func(person.User, Source) (*Record, error)
	client  *http.Client
	now     func() time.Time
	answers *lru.Cache[query, answer]
	asking  singleflight.Group
}

type answer struct {
	users []*Record
	until time.Time
}

func newRemote(settings *config.Lookup, salvage func(person.User, Source) (*Record, error)) *remote {
	// This fails only for a size below one.
	answers, _ := lru.New[query, answer](cachedAnswers)
	return &remote{Lookup: *settings, salvage: salvage, now: time.Now, answers: answers, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, MaxConnsPerHost: 256, IdleConnTimeout: time.Minute},
		Timeout:       settings.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (r *remote) find(ctx context.Context, q query) ([]*Record, error) {
	q.typed = false
	if known, ok := r.answers.Get(q); ok && r.now().Before(known.until) {
		return known.users, nil
	}
	users, err, _ := r.asking.Do(fmt.Sprintf("%#v", q), func() (any, error) {
		until := r.now().Add(r.Cache)
		// Others may be waiting for this answer, so it outlives its first caller.
		users, err := r.ask(context.WithoutCancel(ctx), q)
		if err != nil {
			return nil, err
		}
		r.answers.Add(q, answer{users, until})
		// Every later step of an approval asks by id.
		if len(users) == 1 {
			r.answers.Add(query{ID: users[0].User.ID}, answer{users, until})
		}
		return users, nil
	})
	if err != nil {
		return nil, fmt.Errorf("the lookup webhook: %w", err)
	}
	return users.([]*Record), nil
}

func (r *remote) ask(ctx context.Context, q query) ([]*Record, error) {
	request, err := r.request(ctx, q)
	if err != nil {
		return nil, err
	}
	response, err := r.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The URL may hold a secret.
		return nil, failed.Err
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf(`answered %d; it must answer 200, with {"users": []} for no user`, response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxAnswer {
		return nil, errors.New("answered with more than 64 KiB; send two users at most")
	}
	return r.read(body, q)
}

func (r *remote) request(ctx context.Context, q query) (*http.Request, error) {
	id, sent := "msg_"+rand.Text(), time.Now().UTC().Truncate(time.Second)
	body, err := json.Marshal(struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      query     `json:"data"`
	}{"user.lookup", sent, q})
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(string(r.Secret))
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(id, sent, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("lookup.url cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(sent.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	// A question changes nothing, so net/http may repeat it on a stale connection.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

func (r *remote) read(body []byte, q query) ([]*Record, error) {
	var reply struct {
		Users *[]person.User `json:"users"`
	}
	// Other letter case is read too: a Disabled that was skipped would let someone in.
	if err := json.Unmarshal(body, &reply, json.MatchCaseInsensitiveNames(true)); err != nil || reply.Users == nil {
		return nil, errors.New(`the answer is not {"users": [...]} with users shaped as in the config, and each id a string`)
	}
	var records []*Record
	for _, user := range *reply.Users {
		record, err := r.salvage(user, Lookup)
		if err != nil {
			return nil, err
		}
		// A back end that ignores the question must not get the wrong person prompted.
		if !q.fits(&record.User) {
			return nil, errors.New("answered with a user who has none of the values asked for")
		}
		records = append(records, record)
	}
	return records, nil
}
