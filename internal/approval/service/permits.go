package service

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// permits lists a user's permits, oldest first. A restore revives none.
var permits = records.Define[[]approval.Permit]("permits", records.NotBackedUp, records.Erased)

// maxPermits bounds a user's permits. One more ends the oldest.
const maxPermits = 100

// allowedCallLife is the longest that a call which a permit allowed can stay open: the
// time to collect its token, and then to redeem it.
func (c *change) allowedCallLife() time.Duration { return 2 * c.service.parts.Config.TokenTTL }

// savePermits stores the permits of the change's user. A permit stays listed until
// its last token has run out.
func (c *change) savePermits(list []approval.Permit) {
	keep := c.Now()
	margin := c.allowedCallLife()
	list = slices.DeleteFunc(list, func(p approval.Permit) bool { return p.Expires.Add(margin).Before(c.Now()) })
	for _, p := range list {
		if p.Expires.After(keep) {
			keep = p.Expires
		}
	}
	permits.Put(c.Change, &list, keep.Add(margin))
}

func (c *change) grantPermit(a *approval.Approval) error {
	list, err := permits.Get(c.Change)
	if err != nil {
		return err
	}
	permit := approval.NewPermit(a, c.Now())
	a.Permitted = true
	// Further calls are compared with this one, so it is kept for as long as the permit lasts.
	if permit.Expires.After(a.Keep) {
		a.Keep = permit.Expires
	}
	c.save(a)
	c.recordFor(a, event.PermitGranted, event.Body{Permit: a.ID})
	c.savePermits(append((*list)[max(0, len(*list)-maxPermits+1):], permit))
	return nil
}

// endPermits ends the permits that match, and with them their unspent tokens.
func (c *change) endPermits(actor, reason string, match func(*approval.Permit) bool) error {
	ended, err := c.removePermits(actor, reason, match)
	if err != nil {
		return err
	}
	oldestOpen := c.Now().Add(-c.allowedCallLife())
	var recent []string
	for _, p := range ended {
		for _, call := range p.Calls {
			if call.Time.After(oldestOpen) {
				recent = append(recent, call.Approval)
			}
		}
	}
	open, err := c.stillOpen(recent)
	if err != nil {
		return err
	}
	for _, a := range open {
		if err := c.move(a, approval.Cancelled, event.Body{Reason: permitHasEnded}); err != nil {
			return err
		}
	}
	return nil
}

const permitHasEnded = "the permit that allowed it has ended"

// removePermits is [change.endPermits] for a caller that cancels the allowed calls itself.
// It returns the permits that it has ended.
func (c *change) removePermits(
	actor, reason string, match func(*approval.Permit) bool,
) (ended []approval.Permit, err error) {
	list, err := permits.Get(c.Change)
	if err != nil {
		return nil, err
	}
	var kept []approval.Permit
	for _, p := range *list {
		if match(&p) {
			ended = append(ended, p)
			c.Record(event.PermitEnded, event.Body{
				Client: p.Client,
				Tool:   p.Tool,
				Permit: p.ID,
				Actor:  actor,
				Reason: reason,
			})
		} else {
			kept = append(kept, p)
		}
	}
	if len(ended) > 0 {
		c.savePermits(kept)
	}
	return ended, nil
}

// permitIsValid reports whether the person and the policy still allow a permit.
func (s *Service) permitIsValid(p *approval.Permit, profile *person.Profile, now time.Time) bool {
	tool := s.parts.Policy.Lookup(p.Tool)
	if tool == nil || !tool.Permit.Allow(&p.Offer) || tool.RequireDevice && p.Assurance.Device == "" {
		return false
	}
	return profile.Counts(p.Assurance.Grant(p.Granted), now)
}

// permitEnded reports whether a permit allowed the approval, and has been ended since.
func (c *change) permitEnded(a *approval.Approval, profile *person.Profile) (bool, error) {
	if a.Assurance == nil || a.Assurance.Permit == "" {
		return false, nil
	}
	list, err := permits.Get(c.Change)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(*list, func(p approval.Permit) bool {
		return p.ID == a.Assurance.Permit && c.service.permitIsValid(&p, profile, c.Now())
	}), nil
}

// Permits returns the permits of a user that still cover calls, oldest first.
func (s *Service) Permits(ctx context.Context, user string) ([]approval.Permit, error) {
	running, err := s.runningPermits(ctx, user)
	return slices.DeleteFunc(running, func(p approval.Permit) bool { return p.UsedUp() }), err
}

// runningPermits is [Service.Permits] with those that are used up but still have time.
func (s *Service) runningPermits(ctx context.Context, user string) ([]approval.Permit, error) {
	list, err := permits.Read(ctx, s.parts.Records, user)
	if err != nil || len(*list) == 0 {
		return nil, err
	}
	profile, err := records.Profile.Read(ctx, s.parts.Records, user)
	if err != nil {
		return nil, err
	}
	now, err := s.parts.Records.Now(ctx)
	ended := func(p approval.Permit) bool { return !now.Before(p.Expires) || !s.permitIsValid(&p, profile, now) }
	return slices.DeleteFunc(*list, ended), err
}

// RevokePermit ends one of a user's permits, and has each message that offers to
// do so rewritten. One that has already ended is no error. actor is as in an event.
// It reports whether another of their permits may still cover calls like its own.
func (s *Service) RevokePermit(ctx context.Context, user, id, actor string) (overlapped bool, err error) {
	var revoked *approval.Permit
	err = s.change(ctx, user, func(c *change) error {
		revoked = nil
		err := c.endPermits(actor, "it was revoked", func(p *approval.Permit) bool {
			if p.ID == id {
				revoked = p
			}
			return p.ID == id
		})
		if err != nil || revoked == nil {
			return err
		}
		granted, kept, err := c.loadIfKept(id)
		if !kept {
			return err
		}
		return c.rewriteEnding(granted)
	})
	if err != nil {
		return false, err
	}
	left, err := s.Permits(ctx, user)
	if revoked == nil {
		// What it covered is no longer known, so any other may cover the same.
		return len(left) > 0, err
	}
	return slices.ContainsFunc(left, revoked.Overlaps), err
}

// reviewPermits ends those of a user's permits that the config no longer
// allows, so that a later config cannot bring them back.
func (s *Service) reviewPermits(ctx context.Context, user string) error {
	list, err := permits.Read(ctx, s.parts.Records, user)
	if err != nil {
		return err
	}
	barred := map[string]bool{}
	for _, p := range *list {
		r, err := s.Request(ctx, p.ID)
		if err == nil {
			var found *review
			found, err = s.reviewRequest(ctx, r)
			barred[p.ID] = err == nil && (found.cancel != "" || !found.wanted.IsUserAlone())
		}
		if err != nil && refusal.From(err) == nil {
			return err
		}
	}
	return s.change(ctx, user, func(c *change) error {
		profile, err := c.profile()
		if err != nil {
			return err
		}
		return c.endPermits("", "the policy or the person no longer allows it", func(p *approval.Permit) bool {
			return barred[p.ID] || !s.permitIsValid(p, profile, c.Now())
		})
	})
}
