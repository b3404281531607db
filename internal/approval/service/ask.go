package service

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/user/person"
)

// This file brings a request before the people who may answer it.

// surveyResult is what a survey did to bring a request before people.
type surveyResult struct {
	// reminded is when the reminder that it sent was due, or zero.
	reminded time.Time
	// nextTurn is when to try again for those whose prompts had to wait, or zero.
	nextTurn time.Time
	// nextReturn is when one of the people who are away is next back, or zero.
	nextReturn time.Time
}

// owedPrompt is a prompt or a reminder that a survey owes one person.
type owedPrompt struct {
	surveyed
	// reminder is when the reminder was due, or zero for their first prompts.
	reminder time.Time
	// wait is set if they have had too many prompts. They then find it only in their inbox.
	wait bool
}

// reminders returns when the reminder that is owed now was due, and when the next
// is. Either may be zero.
func (s *Service) reminders(a *approval.Approval, now time.Time) (owed, next time.Time) {
	tool := s.parts.Policy.Lookup(a.Request.Tool())
	if tool == nil {
		return owed, next
	}
	for _, after := range tool.Reminders {
		due := a.Request.Created.Add(after)
		if due.After(now) {
			return owed, due
		}
		if due.After(a.Reminded) {
			owed = due
		}
	}
	return owed, next
}

// promptOwed prompts everyone whose yes is wanted and who is owed a prompt or a reminder.
// It updates their ballots with the records that result.
func (s *Service) promptOwed(
	ctx context.Context, a *approval.Approval, people []surveyed, now time.Time,
) (surveyResult, error) {
	var done surveyResult
	done.reminded, _ = s.reminders(a, now)
	var contacts []owedPrompt
	for _, p := range people {
		record := p.Approver
		switch {
		case record.Prompted.IsZero() && (p.Wanted() || p.Vote() != nil):
			contacts = append(contacts, owedPrompt{surveyed: p})
		case p.Wanted() && !record.OutOfTries() && done.reminded.After(record.Reminded) &&
			done.reminded.After(record.Prompted):
			contacts = append(contacts, owedPrompt{surveyed: p, reminder: done.reminded})
		case p.Wanted() && !record.OutOfTries() && record.MissedPrompt():
			contacts = append(contacts, owedPrompt{surveyed: p, reminder: now})
		}
	}
	for some := range slices.Chunk(contacts, peopleAtOnce) {
		if err := s.deliverToInboxes(ctx, a, some); err != nil {
			return done, err
		}
		if err := s.promptEach(ctx, a.ID, some); err != nil {
			return done, err
		}
	}
	if slices.ContainsFunc(contacts, func(one owedPrompt) bool { return one.wait }) {
		done.nextTurn = now.Add(tryTurnAgain)
	}
	return done, nil
}

// deliverToInboxes lists the request for each person who is new to it, and takes
// their turn to be prompted. The user's inbox lists their own requests by itself.
func (s *Service) deliverToInboxes(ctx context.Context, a *approval.Approval, contacts []owedPrompt) error {
	return forEachAtOnce(ctx, len(contacts), func(ctx context.Context, i int) error {
		one := &contacts[i]
		if one.IsUser() || !one.reminder.IsZero() {
			return nil
		}
		return s.change(ctx, one.entry.ID, func(c *change) error {
			// Someone who has already voted gets no prompt, and so takes no turn.
			if err := c.addToInbox(a); err != nil || one.Vote() != nil {
				return err
			}
			taken, err := c.takeTurn(a)
			one.wait = !taken
			return err
		})
	})
}

func (s *Service) promptEach(ctx context.Context, id string, contacts []owedPrompt) error {
	var unprompted []string
	_, err := s.update(ctx, id, func(c *change, a *approval.Approval) error {
		unprompted = nil
		for _, one := range contacts {
			record, err := readApprover(c.Tx(), a, one.entry.ID)
			if err != nil {
				return err
			}
			if c.turnWasUnused(a, one.entry.ID, record) {
				unprompted = append(unprompted, one.entry.ID)
			}
			if a.State != approval.Pending {
				continue
			}
			if record == nil {
				record = s.newRecord(a, one.entry)
				if err := c.addApprover(a, record); err != nil {
					return err
				}
			}
			if !one.wait {
				if err := c.planPrompts(s.ballot(a, record, one.Eligibility, c.Now()), one.entry,
					one.reminder); err != nil {
					return err
				}
			}
			one.Approver = record
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.returnTurns(ctx, id, unprompted)
}

// planPrompts plans a person's first prompts. If reminder is not zero, it plans the
// reminder that was due then instead. It does nothing if another node has already done
// so.
func (c *change) planPrompts(b *approval.Ballot, entry *person.User, reminder time.Time) error {
	a, p := b.Approval, b.Approver
	reminds := !reminder.IsZero()
	switch {
	case reminds && reminder.After(p.Reminded):
		p.Reminded = reminder
	case !reminds && p.Prompted.IsZero():
		p.Prompted = c.Now()
		if b.IsUser() {
			a.Asked++
		}
	default:
		return nil
	}
	c.save(a)
	shared, err := c.sharePrompt(b, reminder)
	if shared || err != nil {
		c.saveApprover(a, p)
		return err
	}
	parts := c.service.parts
	tool := parts.Policy.Lookup(a.Request.Tool())
	for _, d := range parts.Router.Plan(c.Now(), tool, entry, b.Profile) {
		if b.Vote() != nil || reminds && d.Step > 0 {
			continue
		}
		d.Number = a.Planned
		d.State = approval.Waiting
		d.Reminder = reminds
		a.Planned++
		p.Deliveries = append(p.Deliveries, d)
		c.schedulePrompt(b, &d)
	}
	c.saveApprover(a, p)
	return c.updateRoster(a, p)
}
