package directory

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/records"
)

const (
	leaseTerm = 30 * time.Second
	workTime  = 25 * time.Second
)

// editing lets one edit run at a time across all processes. Without it, a
// change of name could write back a user whom another node has just deactivated.
var editing = records.DefineLease("directory-lease", leaseTerm)

var errBusy = errors.New("another change to the users is taking long; try again")

func (e *Editor) exclusively(ctx context.Context, work func(ctx context.Context, now time.Time) error) error {
	waiting, stopWaiting := context.WithTimeoutCause(ctx, leaseTerm+5*time.Second, errBusy)
	defer stopWaiting()
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-waiting.Done():
		return context.Cause(waiting)
	}
	held, err := editing.Await(waiting, e.records)
	if err != nil {
		return err
	}
	// Once begun, an edit is finished even if its caller has gone.
	working, stopWorking := context.WithTimeout(context.WithoutCancel(ctx), workTime)
	defer stopWorking()
	return held.Do(working, func(ctx context.Context) error { return work(ctx, held.Since) })
}
