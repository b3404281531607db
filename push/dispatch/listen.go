package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
)

// Run fetches the answers of the channels that need no public address, until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) {
	var listening sync.WaitGroup
	for _, ch := range d.channels {
		if listener, ok := ch.sender.(driver.Listener); ok {
			listening.Go(func() { d.listen(ctx, ch, listener) })
		}
	}
	listening.Wait()
}

// listen connects again after each failure. Its longest wait is short, because
// a laptop that wakes up has a person waiting.
func (d *Dispatcher) listen(ctx context.Context, ch *channel, listener driver.Listener) {
	const longest = 15 * time.Second
	for wait := firstWait; ; wait = min(2*wait, longest) {
		began := time.Now()
		err := listener.Listen(ctx)
		if ctx.Err() != nil {
			return
		}
		var retryAfter time.Duration
		if time.Since(began) > time.Minute {
			// A connection that has lasted ends now and then, and that is no fault.
			wait = firstWait
		} else if err != nil {
			failure, ok := errors.AsType[*push.Failure](err)
			if !ok {
				failure = driver.StoreFailure()
			}
			d.noteFailures(ctx, ch, "", outcomes{{failure: failure}})
			retryAfter = min(failure.RetryAfter, longestWait)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(wait, retryAfter)):
		}
	}
}
