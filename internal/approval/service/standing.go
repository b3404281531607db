package service

import (
	"cmp"
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

const userDisabled = "the user was disabled or removed"

// cancelReason returns why a request may no longer go ahead, or "". A node whose
// config is out of date cannot tell, and returns [ErrBehind].
func (s *Service) cancelReason(ctx context.Context, r *approval.Request) (string, error) {
	why, err := s.reassess(ctx, r)
	if why != "" {
		err = s.CheckCurrent(ctx)
	}
	if err != nil {
		return "", err
	}
	return why, nil
}

func (s *Service) reassess(ctx context.Context, r *approval.Request) (string, error) {
	client, err := s.parts.Client(ctx, r.Client)
	if refusal.From(err) != nil {
		return "the client was disabled or removed", nil
	}
	if err != nil || r.Decoy {
		return "", err
	}
	user, err := s.parts.Users.ByID(ctx, r.User)
	if refusal.From(err) != nil || err == nil && user.Disabled {
		return userDisabled, nil
	}
	if err != nil {
		return "", err
	}
	ruling := s.parts.Policy.Decide(policy.Question{Client: client.ForPolicy(), User: user, Scopes: r.Scopes, Call: r.Call, Floor: min(r.Needs.Tier, tier.Tap)})
	if ruling.Refused != nil || !r.Needs.Covers(ruling.Needs) {
		return "the policy now asks for more: " + ruling.Reason, nil
	}
	return "", nil
}

// advance is update for a step towards running the call. The approval is first
// cancelled if its user, its client or the policy no longer allows it.
func (s *Service) advance(ctx context.Context, id string, step func(*change, *approval.Approval, *person.Profile) error) (*approval.Approval, error) {
	request, err := s.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	why, err := s.cancelReason(ctx, request)
	if err != nil {
		return nil, err
	}
	return s.update(ctx, id, func(c *change, a *approval.Approval) error {
		profile, err := records.Profile.Get(c.Change)
		if err != nil {
			return err
		}
		reason := cmp.Or(why, a.VoidFor(profile))
		if profile.Disabled && !request.Decoy {
			reason = userDisabled
		}
		if reason != "" && a.Live(c.Now()) {
			if err := c.move(a, approval.Cancelled, event.Body{Reason: reason}); err != nil {
				return err
			}
		}
		return step(c, a, profile)
	})
}

// Live reports whether the token with this jti is good now: issued, in time,
// not spent, and for a user and client who are still enabled. It changes nothing.
func (s *Service) Live(ctx context.Context, a *approval.Approval, now time.Time, jti string) (bool, error) {
	if a.State != approval.Issued || a.Token.ID != jti || !now.Before(a.Token.Expires) {
		return false, nil
	}
	if why, err := s.cancelReason(ctx, a.Request); why != "" || err != nil {
		return false, err
	}
	profile, err := records.Profile.Read(ctx, s.parts.Records, a.Request.User)
	return err == nil && a.VoidFor(profile) == "" && (!profile.Disabled || a.Request.Decoy), err
}

// Cancel withdraws an approval. One that has already ended stays as it is, and
// one that was redeemed is an already_redeemed refusal. actor is as in an event.
func (s *Service) Cancel(ctx context.Context, id, actor, reason string) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *change, a *approval.Approval) error {
		switch {
		case a.State == approval.Redeemed:
			return refusal.New(refusal.AlreadyRedeemed, "the token has been redeemed, so the call may have run; it can no longer be cancelled")
		case approval.Cancelled.Follows(a.State):
			return c.move(a, approval.Cancelled, event.Body{Actor: actor, Reason: reason})
		}
		return nil
	})
}

// SetDisabled disables or enables a user, whatever their directory says.
// Disabling cancels what they have open.
func (s *Service) SetDisabled(ctx context.Context, user string, disabled bool, actor string) error {
	err := s.change(ctx, user, func(c *change) error {
		profile, err := records.Profile.Get(c.Change)
		if err != nil || profile.Disabled == disabled {
			return err
		}
		profile.Disabled = disabled
		kind := event.UserEnabled
		if disabled {
			kind = event.UserDisabled
			profile.EndSessions(c.Now())
		}
		records.Profile.Put(c.Change, profile, time.Time{})
		c.Record(kind, event.Body{Actor: actor})
		return nil
	})
	if err != nil || !disabled {
		return err
	}
	return s.CancelAll(ctx, user, actor, userDisabled)
}

// CancelAll cancels every approval that a user has open.
func (s *Service) CancelAll(ctx context.Context, user, actor, reason string) error {
	return s.EachOf(ctx, user, func(a *approval.Approval) (more bool, err error) {
		if a.Open() && !a.Request.Decoy {
			_, err = s.Cancel(ctx, a.ID, actor, reason)
		}
		if refusal.From(err) != nil {
			err = nil
		}
		return true, err
	})
}

// reviewed names the config that the open approvals were last reviewed under.
var reviewed = records.Define[string]("reviewed", records.BackedUp, records.Impersonal)

// Review cancels every open approval that the present config no longer allows.
// Each step checks that anyway; Review tells people and clients at once. It
// does nothing if it has already been through the store for this config.
func (s *Service) Review(ctx context.Context) error {
	config := s.configName()
	if last, err := reviewed.Read(ctx, s.parts.Records, store.Tenant); err != nil || *last == config {
		return err
	}
	if err := s.CheckCurrent(ctx); err != nil {
		return err
	}
	err := s.parts.Store.Scan(ctx, func(record store.Record) error {
		if record.Approval == "" {
			return nil
		}
		a, err := s.cache.decode(record.Approval, record.Value)
		if err != nil || !a.Open() {
			return err
		}
		why, err := s.cancelReason(ctx, a.Request)
		if why != "" {
			if _, err = s.Cancel(ctx, a.ID, "", why); refusal.From(err) != nil {
				return nil
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.change(ctx, store.Tenant, func(c *change) error {
		reviewed.Put(c.Change, &config, time.Time{})
		return nil
	})
}
