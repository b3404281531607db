package service

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/internal/records/jobs"
	"github.com/argseal/argseal/store"
)

// Change is one atomic change to one user's records, with its events and jobs.
// The function that fills it may run more than once and must do no I/O.
type Change struct {
	service *Service
	tx      store.Tx
	shard   store.Shard
	user    string
	now     time.Time

	// broken is the first write that could not be encoded. It fails the change.
	broken error
	// refused is returned to the caller after the commit.
	refused  error
	reserved []store.Job
	recorded []recorded
	// saved is the approval that was written last, if any was.
	saved *approval.Approval
}

type recorded struct {
	kind event.Type
	body *event.Body
}

// Change runs fill atomically on the records of a user, or of [store.Tenant].
// If fill returns an error, nothing is written.
func (s *Service) Change(ctx context.Context, user string, fill func(*Change) error) error {
	c := &Change{service: s}
	shard := store.ShardOf(user)
	err := s.parts.Store.Update(ctx, shard, func(tx store.Tx) error {
		c.release()
		*c = Change{service: s, tx: tx, shard: shard, user: user, now: now(tx)}
		if err := fill(c); err != nil {
			return err
		}
		return c.broken
	})
	if err != nil {
		c.release()
		return err
	}
	for _, job := range c.reserved {
		s.parts.Jobs.Start(job, c.handOver)
	}
	if s.parts.Observe != nil {
		for _, e := range c.recorded {
			s.parts.Observe(e.kind, e.body)
		}
	}
	return c.refused
}

type committedKey struct{}

// committed is an approval as a change has just left it.
type committed struct {
	approval *approval.Approval
	at       time.Time
}

func (c *Change) handOver(ctx context.Context) context.Context {
	return context.WithValue(ctx, committedKey{}, committed{c.saved, c.now})
}

// GetForJob is [Service.Get] for a job's first look. One that starts straight
// after its commit is spared the read.
func (s *Service) GetForJob(ctx context.Context, id string) (*approval.Approval, time.Time, error) {
	if c, _ := ctx.Value(committedKey{}).(committed); c.approval != nil && c.approval.ID == id {
		return c.approval, c.at, nil
	}
	return s.Get(ctx, id)
}

func (c *Change) release() {
	for _, job := range c.reserved {
		c.service.parts.Jobs.Release(job.Queue)
	}
}

// Now is the store's clock, to the millisecond.
func (c *Change) Now() time.Time { return c.now }

func now(r store.Reader) time.Time { return r.Now().Truncate(time.Millisecond).UTC() }

// Refuse commits what the change has written, and then fails with err. Use it
// as `return c.Refuse(err)` where the refusal itself must be kept.
func (c *Change) Refuse(err error) error {
	c.refused = err
	return nil
}

// Record appends an event about the change's user.
func (c *Change) Record(kind event.Type, body event.Body) {
	if body.User == "" {
		body.User = c.user
	}
	c.append(kind, "", &body)
}

func (c *Change) append(kind event.Type, approvalID string, body *event.Body) {
	body.Approval = approvalID
	c.tx.Append(store.Event{Time: c.Now(), Type: string(kind), Approval: approvalID, Body: encode(c, body)})
	c.recorded = append(c.recorded, recorded{kind, body})
}

// Schedule adds a job on the change's shard. One that is due starts on this
// node right after the commit, if its queue has room.
func (c *Change) Schedule(job store.Job) {
	job.Shard = c.shard
	if job.Due > c.Now().UnixMilli() || !c.service.parts.Jobs.Reserve(job.Queue) {
		c.tx.Schedule(job, 0)
		return
	}
	c.reserved = append(c.reserved, job)
	c.tx.Schedule(job, jobs.Lease)
}

// Finish removes a job of the change's shard.
func (c *Change) Finish(job store.Job) {
	job.Shard = c.shard
	c.tx.Finish(job)
}

// Finish removes a job that leaves nothing else to record.
func (s *Service) Finish(ctx context.Context, job store.Job) error {
	return s.parts.Store.Update(ctx, job.Shard, func(tx store.Tx) error {
		tx.Finish(job)
		return nil
	})
}

// Record commits one event about a user, or about [store.Tenant].
func (s *Service) Record(ctx context.Context, user string, kind event.Type, body event.Body) error {
	return s.Change(ctx, user, func(c *Change) error {
		c.Record(kind, body)
		return nil
	})
}

func encode[T any](c *Change, v *T) []byte {
	data, err := codec.Encode(v)
	c.broken = errors.Join(c.broken, err)
	return data
}
