package service

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

const deadlineQueue = "deadline"

// change is a change that reads and moves approvals.
type change struct {
	*records.Change
	service *Service
}

func (s *Service) change(ctx context.Context, user string, fill func(*change) error) error {
	return s.parts.Records.Change(ctx, user, func(c *records.Change) error { return fill(&change{c, s}) })
}

// update runs step on one approval, whose end is written first if its time has
// run out. It returns the approval as step left it, also with a refusal.
func (s *Service) update(ctx context.Context, id string, step func(*change, *approval.Approval) error) (a *approval.Approval, err error) {
	request, err := s.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	err = s.change(ctx, request.User, func(c *change) error {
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
func (c *change) load(id string) (*approval.Approval, error) {
	stored, err := c.service.read(c.Tx(), id)
	if err != nil {
		return nil, err
	}
	a := stored.Clone()
	if end, overdue := a.Overdue(c.Now()); overdue {
		return a, c.move(a, end, event.Body{Reason: "time ran out"})
	}
	if deadline, open := a.Deadline(); open {
		c.Tx().Before(deadline)
	}
	return a, nil
}

// loadIfKept is load for an id from a note, which may outlive its approval.
func (c *change) loadIfKept(id string) (a *approval.Approval, kept bool, err error) {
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
func (c *change) move(a *approval.Approval, to approval.State, body event.Body) error {
	from := a.State
	timer, wasOpen := deadlineJob(a)
	if err := a.Move(to, c.Now()); err != nil {
		return err
	}
	if to == approval.Approved {
		a.CollectBy = c.Now().Add(c.service.parts.Config.TokenTTL)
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
	if from == "" {
		c.saveWhole(a)
	} else {
		c.Tx().Wake(a.ID)
		c.save(a)
	}
	c.recordFor(a, event.Entered(to), body)
	if a.Permitted && (to == approval.Denied || to == approval.Cancelled) {
		if err := c.endPermits(body.Actor, "its approval was withdrawn", func(p *approval.Permit) bool { return p.ID == a.ID }); err != nil {
			return err
		}
	}
	return c.rememberEnd(a)
}

// save writes the state of an approval whose request is stored already.
func (c *change) save(a *approval.Approval) { c.put(a, nil) }

func (c *change) saveWhole(a *approval.Approval) { c.put(a, records.Encode(c.Change, a.Request)) }

func (c *change) put(a *approval.Approval, request []byte) {
	var keep time.Time
	if !a.Open() {
		bounds := []time.Time{c.Now().Add(c.service.parts.Config.Retention), a.Keep}
		if a.Token != nil {
			bounds = append(bounds, a.Token.Expires)
		}
		keep = slices.MaxFunc(bounds, time.Time.Compare)
	}
	apart := *a
	apart.Request = nil
	state := records.Encode(c.Change, &apart)
	if request != nil {
		c.service.cache.remember(&decoded{state, a.Clone(), len(request)})
	} else if known := c.service.cache.entry(a.ID); known != nil {
		c.service.cache.remember(&decoded{state, a.Clone(), known.requestSize})
	}
	c.Tx().PutApproval(a.Request.User, a.ID, request, state, keep)
}

func (c *change) recordFor(a *approval.Approval, kind event.Type, body event.Body) {
	r := a.Request
	body.Approval, body.User, body.Client, body.Tool, body.Correlation = a.ID, r.User, r.Client, r.Tool(), r.Correlation
	c.Record(kind, body)
}

// RecordFor commits an event about an approval that is still kept, together
// with whatever also writes.
func (s *Service) RecordFor(ctx context.Context, id string, kind event.Type, body event.Body, also func(*records.Change)) error {
	_, err := s.update(ctx, id, func(c *change, a *approval.Approval) error {
		also(c.Change)
		c.recordFor(a, kind, body)
		return nil
	})
	return err
}

func (c *change) callBack(a *approval.Approval) {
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
	_, err := s.update(ctx, job.Subject, func(c *change, _ *approval.Approval) error {
		if c.Now().UnixMilli() >= job.Due {
			c.Finish(job)
		}
		return nil
	})
	if refusal.Is(err, refusal.NotFound) {
		return s.parts.Records.Finish(ctx, job)
	}
	return err
}
