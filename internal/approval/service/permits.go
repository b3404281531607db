package service

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// permits lists a user's permits, oldest first. A restore revives none.
var permits = records.Define[[]approval.Permit]("permits", records.NotBackedUp, records.Erased)

// maxPermits bounds a user's permits. One more ends the oldest.
const maxPermits = 100

// editPermits runs edit on the permits of the change's user, and stores them if
// it reports a change. A permit stays listed until its last token has run out.
func (c *change) editPermits(edit func(*[]approval.Permit) (changed bool)) error {
	list, err := permits.Get(c.Change)
	if err != nil || !edit(list) {
		return err
	}
	keep, margin := c.Now(), 2*c.service.parts.Config.TokenTTL
	*list = slices.DeleteFunc(*list, func(p approval.Permit) bool { return p.Expires.Add(margin).Before(c.Now()) })
	for _, p := range *list {
		if p.Expires.After(keep) {
			keep = p.Expires
		}
	}
	permits.Put(c.Change, list, keep.Add(margin))
	return nil
}

func (c *change) grantPermit(a *approval.Approval) error {
	permit := approval.NewPermit(a, c.Now())
	a.Permitted = true
	c.save(a)
	c.recordFor(a, event.PermitGranted, event.Body{Permit: a.ID})
	return c.editPermits(func(list *[]approval.Permit) bool {
		*list = append((*list)[max(0, len(*list)-maxPermits+1):], permit)
		return true
	})
}

// endPermits ends the permits that match, and with them their unspent tokens.
func (c *change) endPermits(actor, reason string, match func(*approval.Permit) bool) error {
	return c.editPermits(func(list *[]approval.Permit) (changed bool) {
		*list = slices.DeleteFunc(*list, func(p approval.Permit) bool {
			if !match(&p) {
				return false
			}
			c.Record(event.PermitEnded, event.Body{Client: p.Client, Tool: p.Tool, Permit: p.ID, Actor: actor, Reason: reason})
			changed = true
			return true
		})
		return changed
	})
}

// stands reports whether the person and the policy still allow a permit.
func (s *Service) stands(p *approval.Permit, profile *person.Profile) bool {
	tool := s.parts.Policy.Lookup(p.Tool)
	if tool == nil || !tool.Permit.Allow(&p.Offer) || tool.RequireDevice && p.Assurance.Device == "" {
		return false
	}
	return profile.Backs(p.Assurance.Device, p.Granted) && !profile.Disabled && p.Granted.After(profile.LastDisabled) && profile.HeldAt(p.Granted)
}

// usePermit returns the assurance of a permit that covers the request, or nil.
func (c *change) usePermit(q *admission, profile *person.Profile) (assurance *approval.Assurance, err error) {
	r, tool := &q.request, q.ruling.Tool
	if tool == nil || tool.Permit == nil || q.ruling.Approvers != nil || r.Needs.Tier == tier.None || r.Decoy {
		return nil, nil
	}
	err = c.editPermits(func(list *[]approval.Permit) bool {
		for i := range *list {
			if p := &(*list)[i]; c.service.stands(p, profile) && p.Use(r, q.conversation(), c.Now()) {
				assurance = &approval.Assurance{Met: tier.Tap, AMR: []string{}, AuthTime: p.Assurance.AuthTime, Permit: p.ID}
				return true
			}
		}
		return false
	})
	return assurance, err
}

// permitEnded reports whether a permit allowed the approval, and has been ended since.
func (s *Service) permitEnded(a *approval.Approval, profile *person.Profile, read func() (*[]approval.Permit, error)) (bool, error) {
	if a.Assurance == nil || a.Assurance.Permit == "" {
		return false, nil
	}
	list, err := read()
	return err == nil && !slices.ContainsFunc(*list, func(p approval.Permit) bool { return p.ID == a.Assurance.Permit && s.stands(&p, profile) }), err
}

// Permits returns the permits of a user that still cover calls, oldest first.
func (s *Service) Permits(ctx context.Context, user string) ([]approval.Permit, error) {
	list, err := permits.Read(ctx, s.parts.Records, user)
	if err != nil || len(*list) == 0 {
		return nil, err
	}
	profile, err := records.Profile.Read(ctx, s.parts.Records, user)
	if err != nil {
		return nil, err
	}
	now, err := s.parts.Records.Now(ctx)
	return slices.DeleteFunc(*list, func(p approval.Permit) bool { return !p.Active(now) || !s.stands(&p, profile) }), err
}

// RevokePermit ends one of a user's permits. One that has already ended is no
// error. actor is as in an event.
func (s *Service) RevokePermit(ctx context.Context, user, id, actor string) error {
	return s.change(ctx, user, func(c *change) error {
		return c.endPermits(actor, "it was revoked", func(p *approval.Permit) bool { return p.ID == id })
	})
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
		// The approved call is kept only for the retention period.
		r, err := s.Request(ctx, p.ID)
		if err == nil {
			var found assessment
			found, err = s.reassess(ctx, r)
			barred[p.ID] = found.cancel != "" || found.approvers != nil
		}
		if err != nil && refusal.From(err) == nil {
			return err
		}
	}
	return s.change(ctx, user, func(c *change) error {
		profile, err := records.Profile.Get(c.Change)
		if err != nil {
			return err
		}
		return c.endPermits("", "the policy or the person no longer allows it", func(p *approval.Permit) bool { return barred[p.ID] || !s.stands(p, profile) })
	})
}
