package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

const deadlineQueue = "deadline"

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
		if err := c.stopAsking(a); err != nil {
			return err
		}
		c.callBack(a)
	} else if to == approval.Denied {
		if err := c.rewriteEnding(a); err != nil {
			return err
		}
	}
	if from != "" {
		c.Tx().Wake(a.ID)
	}
	c.save(a)
	c.recordFor(a, event.Entered(to), body)
	if a.Permitted && (to == approval.Denied || to == approval.Cancelled) {
		granted := func(p *approval.Permit) bool { return p.ID == a.ID }
		if err := c.endPermits(body.Actor, "its approval was withdrawn", granted); err != nil {
			return err
		}
	}
	return c.rememberEnd(a)
}

// recordFor records an event about an approval.
func (c *change) recordFor(a *approval.Approval, kind event.Type, body event.Body) {
	r := a.Request
	body.Approval = a.ID
	body.User = r.User
	body.Client = r.Client
	body.Tool = r.Tool()
	body.Correlation = r.Correlation
	body.SetTrace(r.Traceparent)
	c.Record(kind, body)
}

// recordBy is recordFor for an event that concerns one of the people who are asked.
func (c *change) recordBy(a *approval.Approval, id string, kind event.Type, body event.Body) {
	body.Approver = nameInEvents(a, id)
	c.recordFor(a, kind, body)
}

// namesApprovers reports whether an approval's events name its approvers and list
// their votes. Where the user alone is asked they are shorter: each is the user's,
// and the event of the approval itself holds the one vote.
func namesApprovers(a *approval.Approval) bool { return !a.Requirements.IsUserAlone() }

func nameInEvents(a *approval.Approval, id string) string {
	if namesApprovers(a) {
		return id
	}
	return ""
}

// RecordFor commits an event about an approval that is still kept, together
// with whatever also writes.
func (s *Service) RecordFor(
	ctx context.Context, id string, kind event.Type, body event.Body, also func(*records.Change),
) error {
	_, err := s.update(ctx, id, func(c *change, a *approval.Approval) error {
		also(c.Change)
		c.recordFor(a, kind, body)
		return nil
	})
	return err
}

// jobFor returns a job about an approval, on its shard.
func jobFor(a *approval.Approval, queue string, due int64, detail string) store.Job {
	return store.Job{Shard: store.ShardOf(a.Request.User), Queue: queue, Due: due, Subject: a.ID, Detail: detail}
}

func (c *change) callBack(a *approval.Approval) {
	if a.Callback != nil {
		c.Schedule(jobFor(a, a.Callback.Queue, c.Now().UnixMilli(), ""))
	}
}

func deadlineJob(a *approval.Approval) (job store.Job, open bool) {
	deadline, open := a.Deadline()
	if !open {
		return store.Job{}, false
	}
	return jobFor(a, deadlineQueue, deadline.UnixMilli(), ""), true
}

// runDeadline is the job that runs at an approval's deadline. It only has to load the
// approval, since that ends it if it is overdue.
func (s *Service) runDeadline(ctx context.Context, job store.Job) error {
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
