package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/service"
	"github.com/argseal/argseal/internal/store"
)

// The lease lets one edit run at a time across all processes. Without it, a
// change of name could write back a user whom another node has just deactivated.
const (
	leaseNote service.Note[string] = "directory-lease"
	leaseTime                      = 30 * time.Second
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
	defer e.release(ctx, holder)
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
		err = e.service.Change(ctx, store.Tenant, func(c *service.Change) error {
			held, err := leaseNote.Get(c)
			if err != nil {
				return err
			}
			if *held != "" && *held != holder {
				return errBusy
			}
			now = c.Now()
			leaseNote.Put(c, &holder, now.Add(leaseTime))
			return nil
		})
		if !errors.Is(err, errBusy) {
			return now, err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return now, context.Cause(ctx)
		}
	}
}

func (e *Editor) release(ctx context.Context, holder string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// A lease that cannot be released runs out.
	_ = e.service.Change(ctx, store.Tenant, func(c *service.Change) error {
		held, err := leaseNote.Get(c)
		if err == nil && *held == holder {
			leaseNote.Delete(c)
		}
		return err
	})
}
