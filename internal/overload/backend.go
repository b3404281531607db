package overload

import (
	"context"
	"fmt"
	"sync/atomic"
)

// maxWaiting is how many requests may wait for one back end.
const maxWaiting = 256

// BackEnd bounds the requests that wait for one outside service, so that its
// hanging costs others no working place. The zero value is ready for use.
type BackEnd struct{ waiting atomic.Int64 }

// Wait is called before the request waits for the back end, and done after.
// The error is an outage.
func (b *BackEnd) Wait(ctx context.Context) (done func(), err error) {
	done = func() { b.waiting.Add(-1) }
	if b.waiting.Add(1) > maxWaiting {
		done()
		return nil, fmt.Errorf("%d requests are already waiting for its answer; make it answer sooner", maxWaiting)
	}
	Release(ctx)
	return done, nil
}
