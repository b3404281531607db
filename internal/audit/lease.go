package audit

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/records"
)

var (
	// rewriting is held to erase or to archive, since each replaces segments.
	rewriting = records.DefineLease("audit/rewriting", 10*time.Second)
	feeding   = records.DefineLease("audit/feeding", 10*time.Second)
)

// awaiting runs a command's work under the lease, once it is free.
func (l *Log) awaiting(ctx context.Context, lease records.Lease, work func(context.Context) error) error {
	held, err := lease.Await(ctx, l.parts.Records)
	if err != nil {
		return err
	}
	return held.Do(ctx, work)
}

// trying runs a worker's work under the lease, or leaves it to whoever has that.
func (l *Log) trying(ctx context.Context, lease records.Lease, work func(context.Context) error) error {
	held, err := lease.Try(ctx, l.parts.Records)
	switch {
	case errors.Is(err, records.ErrLeased):
		return nil
	case err != nil:
		return err
	}
	return held.Do(ctx, work)
}
