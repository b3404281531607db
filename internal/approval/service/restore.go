package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/refusal"
)

// These two are for a restore alone, while nothing serves from the store.

// Reinstate stores an approval that was rebuilt from its events. It keeps what
// the events do not hold from the record that it replaces.
func (s *Service) Reinstate(ctx context.Context, a *approval.Approval) error {
	return s.change(ctx, a.Request.User, func(c *change) error {
		old, err := s.read(c.Tx(), a.ID)
		if err == nil {
			a.Keep, a.Callback, a.Deliveries = old.Keep, old.Callback, old.Deliveries
			a.Team, a.Denial = old.Team, old.Denial
		} else if !refusal.Is(err, refusal.NotFound) {
			return err
		}
		c.saveWhole(a)
		return nil
	})
}

// Void is Cancel with the reason recorded even where time has run out, since
// "time ran out" would claim that nothing else happened. It reports whether it
// ended the approval.
func (s *Service) Void(ctx context.Context, user, id, actor, reason string) (ended bool, err error) {
	err = s.change(ctx, user, func(c *change) error {
		stored, err := s.read(c.Tx(), id)
		if ended = err == nil && approval.Cancelled.Follows(stored.State); !ended {
			return err
		}
		end, overdue := stored.Overdue(c.Now())
		if !overdue {
			end = approval.Cancelled
		}
		return c.move(stored.Clone(), end, event.Body{Actor: actor, Reason: reason})
	})
	if refusal.Is(err, refusal.NotFound) {
		return false, nil
	}
	return ended, err
}
