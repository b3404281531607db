package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
)

// Recheck cancels the open approvals that a user's profile no longer backs, as
// after the removal of a device. Each step checks that anyway; Recheck tells
// people and clients at once.
func (s *Service) Recheck(ctx context.Context, user, actor string) error {
	if err := s.recheckVotes(ctx, user); err != nil {
		return err
	}
	return s.EachOf(ctx, user, func(a *approval.Approval) (more bool, err error) {
		if !a.Open() {
			return true, nil
		}
		_, err = s.update(ctx, a.ID, func(c *change, a *approval.Approval) error {
			profile, err := records.Profile.Get(c.Change)
			if err != nil || !a.Open() {
				return err
			}
			if why := a.VoidFor(profile); why != "" {
				return c.move(a, approval.Cancelled, event.Body{Actor: actor, Reason: why})
			}
			return nil
		})
		if refusal.From(err) != nil {
			err = nil
		}
		return true, err
	})
}
