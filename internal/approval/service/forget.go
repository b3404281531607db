package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

// Forget cancels what a user has open, and removes their approvals and notes
// from the working set. A user who was disabled stays so.
func (s *Service) Forget(ctx context.Context, user, actor string) error {
	if err := s.CancelAll(ctx, user, actor, "the user's data was erased"); err != nil {
		return err
	}
	return s.parts.Store.Scan(ctx, func(record store.Record) error {
		if record.Approval == "" {
			return s.parts.Records.Erase(ctx, user, record)
		}
		if record.User != user {
			return s.forgetApprover(ctx, user, record)
		}
		return s.change(ctx, user, func(c *change) error {
			a, kept, err := c.loadIfKept(record.Approval)
			// One that is open was made since the erasure began.
			if kept && !a.Open() {
				c.Tx().DeleteApproval(user, a.ID)
			}
			return err
		})
	})
}

// forgetApprover takes an erased person out of another user's approval.
func (s *Service) forgetApprover(ctx context.Context, id string, record store.Record) error {
	if a, err := s.cache.scanned(record); err != nil || a.Team.Find(id) == nil {
		return err
	}
	_, err := s.update(ctx, record.Approval, func(c *change, a *approval.Approval) error {
		if p := a.Team.Find(id); p != nil && p.Vote != nil && a.Open() {
			c.recordBy(a, id, event.VoteDropped, event.Body{Reason: "the approver's data was erased"})
		}
		a.Forget(id)
		c.save(a)
		return c.recount(a)
	})
	if refusal.Is(err, refusal.NotFound) {
		return nil
	}
	return err
}

// Settle writes the end of an approval whose time has run out, if the timer has
// not yet, and returns the approval's state.
func (s *Service) Settle(ctx context.Context, id string) (approval.State, error) {
	a, err := s.update(ctx, id, func(*change, *approval.Approval) error { return nil })
	if refusal.Is(err, refusal.NotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return a.State, nil
}
