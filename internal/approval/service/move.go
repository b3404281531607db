package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

const deadlineQueue = "deadline"

// update runs step on one approval, whose end is written first if its time has
// run out. It returns the approval as step left it, also with a refusal.
func (s *Service) update(ctx context.Context, id string, step func(*Change, *approval.Approval) error) (a *approval.Approval, err error) {
	request, err := s.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	err = s.Change(ctx, request.User, func(c *Change) error {
		if a, err = c.load(id); err != nil {
			return err
		}
		return step(c, a)
	})
	if err != nil && refusal.From(err) == nil {
		return nil, err
	}
	return a, err
}

// load returns an approval for changing. This is where deadlines are judged.
func (c *Change) load(id string) (*approval.Approval, error) {
	stored, err := c.service.read(c.tx, id)
	if err != nil {
		return nil, err
	}
	a := stored.Clone()
	if end, overdue := a.Overdue(c.Now()); overdue {
		return a, c.move(a, end, event.Body{Reason: "time ran out"})
	}
	if deadline, open := a.Deadline(); open {
		c.tx.Before(deadline)
	}
	return a, nil
}

// loadIfKept is load for an id from a note, which may outlive its approval.
func (c *Change) loadIfKept(id string) (a *approval.Approval, kept bool, err error) {
	if id == "" {
		return nil, false, nil
	}
	a, err = c.load(id)
	if refusal.Is(err, refusal.NotFound) {
		return nil, false, nil
	}
	return a, err == nil, err
}

// move changes an approval's state, and writes with it the event, the timer
// and every message that the move owes.
func (c *Change) move(a *approval.Approval, to approval.State, body event.Body) error {
	from := a.State
	timer, wasOpen := deadlineJob(a)
	if err := a.Move(to, c.Now()); err != nil {
		return err
	}
	if next, open := deadlineJob(a); next != timer {
		if wasOpen {
			c.Finish(timer)
		}
		if open {
			c.Schedule(next)
		}
	}
	if from == approval.Pending {
		body.WaitedMS = max(1, c.Now().Sub(a.Request.Created).Milliseconds())
		c.closeDeliveries(a)
		c.callBack(a)
	}
	if from != "" {
		c.tx.Wake(a.ID)
	}
	c.save(a)
	c.recordFor(a, event.Entered(to), body)
	return c.rememberEnd(a)
}

func (c *Change) save(a *approval.Approval) {
	var keep time.Time
	if !a.Open() {
		bounds := []time.Time{c.Now().Add(c.service.parts.Config.Retention), a.Keep}
		if a.Token != nil {
			bounds = append(bounds, a.Token.Expires)
		}
		keep = slices.MaxFunc(bounds, time.Time.Compare)
	}
	c.saved = a.Clone()
	data, err := c.service.cache.encode(c.saved)
	c.broken = errors.Join(c.broken, err)
	c.tx.PutApproval(a.Request.User, a.ID, data, keep)
}

func (c *Change) recordFor(a *approval.Approval, kind event.Type, body event.Body) {
	r := a.Request
	body.User, body.Client, body.Tool, body.Correlation = r.User, r.Client, r.Tool(), r.Correlation
	c.append(kind, a.ID, &body)
}

// RecordFor appends an event about one of the user's approvals.
func (c *Change) RecordFor(id string, kind event.Type, body event.Body) error {
	a, err := c.load(id)
	if err == nil {
		c.recordFor(a, kind, body)
	}
	return err
}

func (c *Change) callBack(a *approval.Approval) {
	if a.Callback != nil {
		c.Schedule(store.Job{Queue: a.Callback.Queue, Due: c.Now().UnixMilli(), Subject: a.ID})
	}
}

func deadlineJob(a *approval.Approval) (job store.Job, open bool) {
	deadline, open := a.Deadline()
	if open {
		job = store.Job{Queue: deadlineQueue, Due: deadline.UnixMilli(), Subject: a.ID}
	}
	return job, open
}

// reap is the timer. Loading the approval is all that it takes to end it.
func (s *Service) reap(ctx context.Context, job store.Job) error {
	_, err := s.update(ctx, job.Subject, func(c *Change, _ *approval.Approval) error {
		if c.Now().UnixMilli() >= job.Due {
			c.Finish(job)
		}
		return nil
	})
	if refusal.Is(err, refusal.NotFound) {
		return s.Finish(ctx, job)
	}
	return err
}
