package server

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/overload"
	"github.com/argseal/argseal/internal/refusal"
)

const (
	// smallBody needs no share of the budget: the limit on connections bounds it.
	smallBody = 8 << 10
	// bodyBudget is the memory for all larger bodies together.
	bodyBudget = 128 << 20
)

// admission keeps overload and slow senders from taking the server's memory or
// its places for work.
type admission struct {
	gate   *overload.Gate
	bodies *semaphore.Weighted
	shed   atomic.Int64
}

func newAdmission() *admission {
	return &admission{
		gate:   overload.NewGate(overload.Limits{Working: 256, Queued: 2048, Patience: time.Second, Parked: 25_000}),
		bodies: semaphore.NewWeighted(bodyBudget),
	}
}

func (a *admission) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" {
			// A busy server is alive, and must not be restarted for being busy.
			next.ServeHTTP(w, r)
			return
		}
		// The body is read first, so that a slow sender never holds a place.
		body := r.Body
		if r.ContentLength != 0 {
			metered := &meteredBody{ReadCloser: r.Body, budget: a.bodies}
			defer metered.release()
			data, err := httpx.ReadBody(metered, r.ContentLength)
			switch {
			case metered.starved:
				a.refuse(w)
				return
			case err != nil:
				httpx.Refuse(w, refusal.From(err))
				return
			}
			body = &httpx.HeldBody{Buffer: *bytes.NewBuffer(data)}
		}
		ctx, leave, ok := a.gate.Enter(r.Context())
		if !ok {
			a.refuse(w)
			return
		}
		defer leave()
		r = r.WithContext(ctx)
		r.Body = body
		next.ServeHTTP(w, r)
	})
}

func (a *admission) refuse(w http.ResponseWriter) {
	a.shed.Add(1)
	httpx.Unavailable(w)
}

// meteredBody charges the budget for bytes as they arrive, so that announcing
// a large body and sending none of it costs others nothing.
type meteredBody struct {
	io.ReadCloser
	budget        *semaphore.Weighted
	read, charged int64
	starved       bool
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.read += int64(n); m.read > smallBody {
		if m.starved = !m.budget.TryAcquire(int64(n)); m.starved {
			return 0, io.ErrShortBuffer
		}
		m.charged += int64(n)
	}
	return n, err
}

func (m *meteredBody) release() {
	if m.charged > 0 {
		m.budget.Release(m.charged)
	}
}
