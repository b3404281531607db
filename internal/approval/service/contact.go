package service

import (
	"context"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

// attendQueue has the jobs that bring a request before its approvers after it
// has been acknowledged: at first, at an escalation and at each reminder.
const (
	attendQueue  = "approvers"
	remindPrefix = "remind "
)

func (c *change) attendAt(a *approval.Approval, due time.Time, detail string) {
	if due.Before(a.Request.Expires) {
		c.Schedule(store.Job{Queue: attendQueue, Due: due.UnixMilli(), Subject: a.ID, Detail: detail})
	}
}

// scheduleReminder sets the next of a tool's reminders, if one is left.
func (c *change) scheduleReminder(a *approval.Approval, tool *policy.Entry) {
	if tool == nil {
		return
	}
	for _, after := range tool.Reminders {
		if due := a.Request.Created.Add(after); due.After(c.Now()) {
			c.attendAt(a, due, remindPrefix+strconv.Itoa(a.Reminders))
			return
		}
	}
}

// contact is one person's share of a job of attendQueue.
type contact struct {
	id       string
	reminder bool

	plan      []approval.Delivery
	hasDevice bool
}

// attend is the job of attendQueue.
func (s *Service) attend(ctx context.Context, job store.Job) error {
	// This starts any escalation that is due.
	a, err := s.refresh(ctx, job.Subject)
	if refusal.From(err) != nil || err == nil && a.State != approval.Pending {
		return s.parts.Records.Finish(ctx, job)
	}
	if err != nil {
		return err
	}
	reminds := func(a *approval.Approval) bool { return job.Detail == remindPrefix+strconv.Itoa(a.Reminders) }
	tool, contacts := s.parts.Policy.Lookup(a.Request.Tool()), contactsOf(a, reminds(a))
	const atOnce = 32
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range contacts {
		group.Go(func() error { return s.prepare(working, a, tool, &contacts[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = s.update(ctx, a.ID, func(c *change, a *approval.Approval) error {
		if c.Finish(job); a.State != approval.Pending {
			return nil
		}
		for _, one := range contacts {
			if p := a.Team.Find(one.id); !one.reminder && p != nil && !p.Contacted {
				p.Contacted, p.HasDevice = true, one.hasDevice
				c.startDeliveries(a, one.id, one.plan)
			} else if one.reminder && reminds(a) {
				c.startDeliveries(a, one.id, one.plan)
			}
		}
		if reminds(a) {
			a.Reminders++
			c.scheduleReminder(a, tool)
		}
		c.save(a)
		return c.endIfUnreachable(a)
	})
	return err
}

// contactsOf returns who has been asked but not yet told, and, with remind,
// everyone else whose yes would still help.
func contactsOf(a *approval.Approval, remind bool) (contacts []contact) {
	if a.Team == nil {
		if remind {
			contacts = append(contacts, contact{id: a.Request.User, reminder: true})
		}
		return contacts
	}
	tally := a.Team.Tally()
	for _, p := range a.Team.Approvers {
		if !p.Prompted.IsZero() && (!p.Contacted || remind && p.Vote == nil && tally.Wants(p.Roles)) {
			contacts = append(contacts, contact{id: p.ID, reminder: p.Contacted})
		}
	}
	return contacts
}

// prepare puts the request into one person's inbox, and plans their prompts.
// Someone who has been disabled or removed gets neither.
func (s *Service) prepare(ctx context.Context, a *approval.Approval, tool *policy.Entry, one *contact) error {
	found, err := s.parts.Users.ByID(ctx, one.id)
	if refusal.From(err) != nil || err == nil && found.Disabled {
		return s.CheckCurrent(ctx)
	}
	if err != nil {
		return err
	}
	return s.change(ctx, one.id, func(c *change) error {
		profile, err := records.Profile.Get(c.Change)
		named := a.Request.Created
		if p := a.Team.Find(one.id); p != nil {
			named = p.Named
		}
		if one.plan = nil; err != nil || profile.Disabled || !profile.HeldAt(named) {
			return err
		}
		start := c.Now()
		if one.id != a.Request.User {
			if start, err = c.receive(a); err != nil {
				return err
			}
		}
		one.hasDevice = len(profile.Devices) > 0
		for _, d := range s.plan(a.Request, tool, found, profile) {
			if d.Due += start.Sub(a.Request.Created).Milliseconds(); !one.reminder || d.Step == 0 {
				d.Reminder = one.reminder
				one.plan = append(one.plan, d)
			}
		}
		return nil
	})
}
