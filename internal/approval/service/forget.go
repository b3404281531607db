package service

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// Forget cancels what a user has open, and removes their approvals and notes
// from the working set. A user who was disabled stays so.
func (s *Service) Forget(ctx context.Context, user, actor string) error {
	if err := s.CancelAll(ctx, user, actor, "the user's data was erased"); err != nil {
		return err
	}
	id, err := codec.Encode(&user)
	if err != nil {
		return err
	}
	return s.parts.Store.Scan(ctx, func(record store.Record) error {
		// The tenant keeps a note of whom each passkey belongs to.
		owns := record.User == store.Tenant && strings.HasPrefix(record.Note, "passkey-owner/") && bytes.Equal(record.Value, id)
		if record.User != user && !owns {
			return nil
		}
		return s.Change(ctx, record.User, func(c *Change) error { return c.forget(record) })
	})
}

func (c *Change) forget(record store.Record) error {
	if record.Approval != "" {
		a, kept, err := c.loadIfKept(record.Approval)
		// One that is open was made since the erasure began.
		if kept && !a.Open() {
			c.tx.DeleteApproval(c.user, a.ID)
		}
		return err
	}
	profile, err := Profile.Get(c)
	if err == nil && profile.Disabled && record.Note == string(Profile) {
		Profile.Put(c, &person.Profile{Disabled: true}, time.Time{})
	} else {
		c.tx.DeleteNote(c.user, record.Note)
	}
	return err
}

// Settle writes the end of an approval whose time has run out, if the timer has
// not yet, and returns the approval's state.
func (s *Service) Settle(ctx context.Context, id string) (approval.State, error) {
	a, err := s.update(ctx, id, func(*Change, *approval.Approval) error { return nil })
	if refusal.Is(err, refusal.NotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return a.State, nil
}
