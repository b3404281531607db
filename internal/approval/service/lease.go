package service

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/store"
)

// Lease is the name of work that only one process should do at a time. It runs
// out by itself if that process dies.
type Lease string

// ErrLeased means that someone else holds the lease.
var ErrLeased = errors.New("another process is doing this work")

// Take takes or renews the lease for d, and returns the store's time. A call
// that reports an outage may still have taken it.
func (l Lease) Take(ctx context.Context, s *Service, holder string, d time.Duration) (now time.Time, err error) {
	note := Note[string](l)
	err = s.Change(ctx, store.Tenant, func(c *Change) error {
		current, err := note.Get(c)
		if err != nil {
			return err
		}
		if *current != "" && *current != holder {
			return ErrLeased
		}
		now = c.Now()
		note.Put(c, &holder, now.Add(d))
		return nil
	})
	return now, err
}

// Release gives back the lease if holder has it, even after ctx has ended. One
// that cannot be given back within the time runs out.
func (l Lease) Release(ctx context.Context, s *Service, holder string, within time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), within)
	defer cancel()
	note := Note[string](l)
	_ = s.Change(ctx, store.Tenant, func(c *Change) error {
		current, err := note.Get(c)
		if err == nil && *current == holder {
			note.Delete(c)
		}
		return err
	})
}
