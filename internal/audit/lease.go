package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/service"
	"github.com/argseal/argseal/internal/store"
)

// lease is a note that names who may do a job that only one node should. It
// runs out by itself if that node dies.
type lease = service.Note[string]

const (
	// rewriting is held to erase or to archive, since each replaces segments.
	rewriting lease = "audit/rewriting"
	feeding   lease = "audit/feeding"

	leaseFor = 10 * time.Second
)

var errLeased = errors.New("another process is doing this work")

// holding runs work under the lease, or returns errLeased. The context of work
// ends if the lease cannot be kept.
func (l *Log) holding(ctx context.Context, name lease, work func(context.Context) error) error {
	holder := rand.Text()
	if err := l.setLease(ctx, name, holder, leaseFor); err != nil {
		return err
	}
	held, lose := context.WithCancelCause(ctx)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		for pause(held, leaseFor/4) == nil {
			renewal, cancel := context.WithTimeout(held, leaseFor/2)
			if err := l.setLease(renewal, name, holder, leaseFor); err != nil {
				lose(err)
			}
			cancel()
		}
	}()
	err := work(held)
	lose(nil)
	<-renewing
	release, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// A lease that cannot be given back runs out.
	_ = l.setLease(release, name, holder, 0)
	return err
}

// awaiting is holding for a command, which waits for its turn.
func (l *Log) awaiting(ctx context.Context, name lease, work func(context.Context) error) error {
	for {
		if err := l.holding(ctx, name, work); !errors.Is(err, errLeased) {
			return err
		}
		if err := pause(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// trying is holding for a worker, which leaves the job to whoever has it.
func (l *Log) trying(ctx context.Context, name lease, work func(context.Context) error) error {
	if err := l.holding(ctx, name, work); !errors.Is(err, errLeased) {
		return err
	}
	return nil
}

func (l *Log) setLease(ctx context.Context, name lease, holder string, d time.Duration) error {
	return l.parts.Service.Change(ctx, store.Tenant, func(c *service.Change) error {
		switch current, err := name.Get(c); {
		case err != nil:
			return err
		case *current != "" && *current != holder:
			return errLeased
		case d == 0:
			name.Delete(c)
		default:
			name.Put(c, &holder, c.Now().Add(d))
		}
		return nil
	})
}

// mark is a note that holds a position in the log.
type mark = service.Note[int64]

func (l *Log) setMark(ctx context.Context, name mark, position int64) error {
	return l.parts.Service.Change(ctx, store.Tenant, func(c *service.Change) error {
		name.Put(c, &position, time.Time{})
		return nil
	})
}
