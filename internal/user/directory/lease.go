package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/approval/service"
)

// The lease lets one edit run at a time across all processes. Without it, a
// change of name could write back a user whom another node has just deactivated.
const (
	editing   service.Lease = "directory-lease"
	leaseTime               = 30 * time.Second
	// workTime ends the work well before its lease.
	workTime = 25 * time.Second
)

var errBusy = errors.New("another change to the users is taking long; try again")

func (e *Editor) exclusively(ctx context.Context, work func(ctx context.Context, now time.Time) error) error {
	holder := rand.Text()
	waiting, stopWaiting := context.WithTimeoutCause(ctx, leaseTime+5*time.Second, errBusy)
	defer stopWaiting()
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-waiting.Done():
		return context.Cause(waiting)
	}
	// An acquisition that reports an error may still have been committed.
	defer editing.Release(ctx, e.service, holder, 5*time.Second)
	now, err := e.acquire(waiting, holder)
	if err != nil {
		return err
	}
	// Once begun, an edit is finished even if its caller has gone.
	working, stopWorking := context.WithTimeout(context.WithoutCancel(ctx), workTime)
	defer stopWorking()
	return work(working, now)
}

func (e *Editor) acquire(ctx context.Context, holder string) (now time.Time, err error) {
	for {
		if now, err = editing.Take(ctx, e.service, holder, leaseTime); !errors.Is(err, service.ErrLeased) {
			return now, err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return now, context.Cause(ctx)
		}
	}
}
