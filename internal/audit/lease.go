package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/approval/service"
)

const (
	// rewriting is held to erase or to archive, since each replaces segments.
	rewriting service.Lease = "audit/rewriting"
	feeding   service.Lease = "audit/feeding"

	leaseFor = 10 * time.Second
)

// holding runs work under the lease, or returns service.ErrLeased. The context of work
// ends if the lease cannot be kept.
func (l *Log) holding(ctx context.Context, name service.Lease, work func(context.Context) error) error {
	holder := rand.Text()
	if _, err := name.Take(ctx, l.parts.Service, holder, leaseFor); err != nil {
		return err
	}
	held, lose := context.WithCancelCause(ctx)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		for pause(held, leaseFor/4) == nil {
			renewal, cancel := context.WithTimeout(held, leaseFor/2)
			if _, err := name.Take(renewal, l.parts.Service, holder, leaseFor); err != nil {
				lose(err)
			}
			cancel()
		}
	}()
	err := work(held)
	lose(nil)
	<-renewing
	name.Release(ctx, l.parts.Service, holder, time.Second)
	return err
}

// awaiting is holding for a command, which waits for its turn.
func (l *Log) awaiting(ctx context.Context, name service.Lease, work func(context.Context) error) error {
	for {
		if err := l.holding(ctx, name, work); !errors.Is(err, service.ErrLeased) {
			return err
		}
		if err := pause(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// trying is holding for a worker, which leaves the job to whoever has it.
func (l *Log) trying(ctx context.Context, name service.Lease, work func(context.Context) error) error {
	if err := l.holding(ctx, name, work); !errors.Is(err, service.ErrLeased) {
		return err
	}
	return nil
}
