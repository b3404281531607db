package service

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
)

// An inbox lists the approvals of other users that a person was asked about. It
// is a chain of pages, so that adding to it costs the same however long it is,
// and nothing leaves it before the approval itself has gone.

// inboxPage is the newest page of an inbox, or a full one.
type inboxPage struct {
	// Approvals are in the order of their arrival.
	Approvals []string `json:"approvals"`
	// Expires is the latest time at which one of them can be pending.
	Expires time.Time `json:"expires"`
	// Older lists the full pages that are still kept, oldest first. Only the newest page has it.
	Older []fullPage `json:"older,omitzero"`
}

type fullPage struct {
	Number  int       `json:"number"`
	Expires time.Time `json:"expires"`
}

var inboxes = records.Define[inboxPage]("inbox", records.BackedUp, records.Erased)

const inboxPageSize = 128

// addToInbox lists an approval in the inbox of the change's user, who is one of its approvers.
func (c *change) addToInbox(a *approval.Approval) error {
	page, err := inboxes.Get(c.Change)
	if err != nil || slices.Contains(page.Approvals, a.ID) {
		return err
	}
	cfg := c.service.parts.Config
	kept := 2*cfg.TokenTTL + cfg.Retention
	if len(page.Approvals) >= inboxPageSize {
		full := fullPage{Expires: page.Expires}
		if len(page.Older) > 0 {
			full.Number = page.Older[len(page.Older)-1].Number + 1
		}
		contents := &inboxPage{Approvals: page.Approvals, Expires: page.Expires}
		inboxes.For(strconv.Itoa(full.Number)).Put(c.Change, contents, full.Expires.Add(kept))
		older := slices.DeleteFunc(page.Older, func(p fullPage) bool { return p.Expires.Add(kept).Before(c.Now()) })
		page = &inboxPage{Older: append(older, full)}
	}
	page.Approvals = append(page.Approvals, a.ID)
	if a.Request.Expires.After(page.Expires) {
		page.Expires = a.Request.Expires
	}
	last := page.Expires
	for _, full := range page.Older {
		if full.Expires.After(last) {
			last = full.Expires
		}
	}
	inboxes.Put(c.Change, page, last.Add(kept))
	return nil
}

// listBeforeAnswer lists an approval in the inbox of someone who is about to answer it.
// They may not have been asked yet, and [Service.Recheck] must find their vote when they
// lose a device or a role. The inbox is on another shard, so it is written first. If the
// answer then fails, the entry shows only what that person may read anyway.
func (s *Service) listBeforeAnswer(ctx context.Context, a *approval.Approval, person string) error {
	if person == "" || person == a.Request.User {
		return nil
	}
	return s.change(ctx, person, func(c *change) error { return c.addToInbox(a) })
}

// eachReceived visits the id of each approval in a person's inbox, newest first.
// Once visit has returned false, it goes on only with those that may still be open.
func (s *Service) eachReceived(ctx context.Context, person string, visit func(id string) (more bool, err error)) error {
	newest, err := inboxes.Read(ctx, s.parts.Records, person)
	if err != nil || len(newest.Approvals) == 0 {
		return err
	}
	now, err := s.parts.Records.Now(ctx)
	if err != nil {
		return err
	}
	more, visited := true, map[string]bool{}
	visitPage := func(page *inboxPage) error {
		for _, id := range slices.Backward(page.Approvals) {
			if visited[id] {
				continue
			}
			visited[id] = true
			wantsMore, err := visit(id)
			if err != nil {
				return err
			}
			more = more && wantsMore
		}
		return nil
	}
	if err := visitPage(newest); err != nil {
		return err
	}
	for _, full := range slices.Backward(newest.Older) {
		if !more && full.Expires.Add(2*s.parts.Config.TokenTTL).Before(now) {
			continue
		}
		page, err := inboxes.For(strconv.Itoa(full.Number)).Read(ctx, s.parts.Records, person)
		if err != nil {
			return err
		}
		if err := visitPage(page); err != nil {
			return err
		}
	}
	return nil
}

// EachReceived visits, newest first, the approvals of other users that a person was asked
// about and may read. After visit has returned false, it still visits those that may be
// open, so that none is missed.
func (s *Service) EachReceived(ctx context.Context, person string, visit func(*approval.Ballot) (more bool)) error {
	return s.eachReceived(ctx, person, func(id string) (bool, error) {
		b, err := s.Ballot(ctx, id, person)
		if err != nil {
			return true, refusal.Ignore(err)
		}
		return visit(b), nil
	})
}

// EachOwn visits the approvals made on a person's own behalf that they may read,
// newest first, until visit returns false. It reports whether it gave up early,
// because it had looked at so many calls that had no card.
func (s *Service) EachOwn(
	ctx context.Context, person string, visit func(*approval.Ballot) (more bool),
) (gaveUp bool, err error) {
	const mostWithoutCard = 20_000
	profile, err := records.Profile.Read(ctx, s.parts.Records, person)
	if err != nil {
		return false, err
	}
	now, err := s.parts.Records.Now(ctx)
	if err != nil {
		return false, err
	}
	passed := 0
	err = s.EachOf(ctx, person, func(a *approval.Approval) (bool, error) {
		if b := s.ballot(a, a.User(), userEligibility(a, profile), now); b.MayRead() {
			return visit(b), nil
		}
		passed++
		return passed < mostWithoutCard, nil
	})
	return passed >= mostWithoutCard, err
}
