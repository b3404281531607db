package clientauth

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/argseal/argseal/internal/load"
	"github.com/argseal/argseal/internal/refusal"
)

const (
	// freeGuesses wrong secrets are answered at once. One more is allowed each forgiveEvery.
	freeGuesses  = 20
	forgiveEvery = 3 * time.Second
	// Past that, attempts take turns, though none waits longer than longestTurn.
	turnEvery   = 50 * time.Millisecond
	longestTurn = 2 * time.Second

	sourcesKept = 4096
)

// source is one address trying one client id.
type source struct{ address, client string }

func sourceOf(host, client string) source {
	const longestID = 256
	// One machine usually has a whole /64.
	if strings.Contains(host, ":") {
		if address, err := netip.ParseAddr(host); err == nil && !address.Is4In6() {
			host = netip.PrefixFrom(address.WithZone(""), 64).Masked().String()
		}
	}
	return source{host, client[:min(len(client), longestID)]}
}

// kept returns a copy that does not hold on to the request's body.
func (s source) kept() source { return source{s.address, strings.Clone(s.client)} }

// throttle slows the guessing of secrets on this node. It never refuses the
// right secret, so nobody can lock a client out, even from the client's own
// address. An attempt waits before it is checked, right or wrong, so a guesser
// gains nothing by hanging up; a source that has authenticated never waits.
type throttle struct {
	log     *slog.Logger
	failing *lru.Cache[source, *failures]
	proven  *lru.Cache[source, struct{}]
}

type failures struct {
	allowance, turns *rate.Limiter
	logged           atomic.Bool
}

func newThrottle(log *slog.Logger) *throttle {
	t := &throttle{log: log}
	// New fails only for a size below one.
	t.failing, _ = lru.New[source, *failures](sourcesKept)
	t.proven, _ = lru.New[source, struct{}](sourcesKept)
	return t
}

func (t *throttle) admit(ctx context.Context, from source) error {
	f, failing := t.failing.Peek(from)
	if !failing || f.allowance.Tokens() >= 1 || t.proven.Contains(from) {
		return nil
	}
	// A guesser who waited in a working place would keep everyone else out.
	if !load.Park(ctx) {
		return nil
	}
	turn := f.turns.Reserve()
	wait := turn.Delay()
	if wait > longestTurn {
		turn.Cancel()
		wait = longestTurn
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *throttle) succeeded(from source) {
	if !t.proven.Contains(from) {
		t.proven.Add(from.kept(), struct{}{})
	}
}

// failed counts a wrong secret, and returns a refusal if there have been too many.
func (t *throttle) failed(from source, clientExists bool) error {
	f, failing := t.failing.Get(from)
	if !failing {
		f = &failures{allowance: rate.NewLimiter(rate.Every(forgiveEvery), freeGuesses), turns: rate.NewLimiter(rate.Every(turnEvery), 1)}
		if earlier, raced, _ := t.failing.PeekOrAdd(from.kept(), f); raced {
			f = earlier
		}
	}
	if f.allowance.Allow() {
		return nil
	}
	if !f.logged.Swap(true) {
		// An unknown id may be a secret in the wrong field.
		name := "(unknown)"
		if clientExists {
			name = from.client
		}
		t.log.Warn("many wrong client secrets from one address; slowing it down", "address", from.address, "client", name)
	}
	refused := refusal.New(refusal.TooManyRequests, "too many wrong secrets for this client id from this address; fix the secret, since the right one is still accepted")
	refused.RetryAfter = forgiveEvery
	return refused
}
