package service

import (
	"cmp"
	"context"
	"errors"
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

// assessment is what the directory and the policy now say of a request.
type assessment struct {
	// cancel says why the request may no longer go ahead, if it may not.
	cancel    string
	user      *person.User
	approvers approval.Requirements
	// team is set if the approval has approvers, or now needs them.
	team *teamReview
}

// review assesses an approval before a step. answering is who is answering it,
// if anyone is. A node whose config is out of date may return [ErrBehind].
func (s *Service) review(ctx context.Context, a *approval.Approval, answering string) (assessment, error) {
	found, err := s.reassess(ctx, a.Request)
	if err == nil && found.cancel == "" && found.user != nil && (a.Team != nil || found.approvers != nil) {
		found.team, err = s.reviewTeam(ctx, a, found.user, found.approvers, answering)
		if refused := refusal.From(err); refused != nil {
			found.cancel, err = "the policy now asks for more: "+refused.Description, nil
		}
	}
	if err == nil && found.cancel != "" {
		err = s.CheckCurrent(ctx)
	}
	return found, err
}

func (s *Service) reassess(ctx context.Context, r *approval.Request) (assessment, error) {
	client, err := s.parts.Client(ctx, r.Client)
	if refusal.From(err) != nil {
		return assessment{cancel: "the client was disabled or removed"}, nil
	}
	if err != nil || r.Decoy || s.ForNobody(r) {
		return assessment{}, err
	}
	user, err := s.parts.Users.ByID(ctx, r.User)
	if refusal.From(err) != nil || err == nil && user.Disabled {
		return assessment{cancel: userDisabled}, nil
	}
	if err != nil {
		return assessment{}, err
	}
	ruling := s.parts.Policy.Decide(policy.Question{
		Client: client.ForPolicy(), User: user, Scopes: r.Scopes, Call: r.Call, Floor: min(r.Needs.Tier, tier.Tap), Self: r.Route.SignsIn(),
	})
	if ruling.Refused != nil || !r.Needs.Covers(ruling.Needs) {
		return assessment{cancel: "the policy now asks for more: " + ruling.Reason}, nil
	}
	return assessment{user: user, approvers: ruling.Approvers}, nil
}

// advance is update for a step towards running the call. The approval is first
// cancelled if its user, its client or the policy no longer allows it, and loses
// the votes that no longer count.
func (s *Service) advance(ctx context.Context, id string, step func(*change, *approval.Approval, *person.Profile) error) (*approval.Approval, error) {
	return s.advanceFor(ctx, id, "", func(c *change, a *approval.Approval, user standing) error { return step(c, a, user.profile) })
}

// errUnreviewed means that an approval gained a team after it was reviewed.
var errUnreviewed = errors.New("the approval's approvers have just changed")

// advanceFor is advance for an answer. step is told how that person stands, or
// with "" how the user does.
func (s *Service) advanceFor(ctx context.Context, id, answering string, step func(*change, *approval.Approval, standing) error) (a *approval.Approval, err error) {
	// With no team, a review needs only the request, which never changes.
	if known := s.cache.last(id); known != nil && known.Team == nil {
		if a, err = s.advanceFrom(ctx, known, answering, step); !errors.Is(err, errUnreviewed) {
			return a, err
		}
	}
	if a, _, err = s.Get(ctx, id); err != nil {
		return nil, err
	}
	return s.advanceFrom(ctx, a, answering, step)
}

func (s *Service) advanceFrom(ctx context.Context, known *approval.Approval, answering string, step func(*change, *approval.Approval, standing) error) (*approval.Approval, error) {
	found, err := s.review(ctx, known, answering)
	if err != nil {
		return nil, err
	}
	return s.update(ctx, known.ID, func(c *change, a *approval.Approval) error {
		if a.Team != nil && known.Team == nil {
			return errUnreviewed
		}
		profile, err := records.Profile.Get(c.Change)
		if err != nil {
			return err
		}
		void, err := s.voidReason(a, profile, func() (*[]approval.Permit, error) { return permits.Get(c.Change) })
		switch reason := cmp.Or(found.cancel, void); {
		case err != nil || !a.Live(c.Now()):
		case reason != "":
			err = c.move(a, approval.Cancelled, event.Body{Reason: reason})
		case found.team != nil:
			err = c.applyReview(a, found.team)
		}
		if err != nil {
			return err
		}
		if answering == "" || answering == a.Request.User {
			return step(c, a, standing{profile: profile})
		}
		return step(c, a, found.team.of(answering))
	})
}

// voidReason returns why the user's own records no longer back an approval, or "".
func (s *Service) voidReason(a *approval.Approval, profile *person.Profile, permits func() (*[]approval.Permit, error)) (string, error) {
	if profile.Disabled && !a.Request.Decoy {
		return userDisabled, nil
	}
	if ended, err := s.permitEnded(a, profile, permits); ended || err != nil {
		return "the permit that allowed it has ended", err
	}
	return a.VoidFor(profile), nil
}

// Live reports whether the token with this jti is good now: issued, in time, not
// spent, and still backed by its user, client, votes and permit. It changes nothing.
func (s *Service) Live(ctx context.Context, a *approval.Approval, now time.Time, jti string) (bool, error) {
	if a.State != approval.Issued || a.Token.ID != jti || !now.Before(a.Token.Expires) {
		return false, nil
	}
	found, err := s.review(ctx, a, "")
	if err != nil || found.cancel != "" || found.team != nil && !found.team.holds(a) {
		return false, err
	}
	profile, err := records.Profile.Read(ctx, s.parts.Records, a.Request.User)
	if err != nil {
		return false, err
	}
	void, err := s.voidReason(a, profile, func() (*[]approval.Permit, error) { return permits.Read(ctx, s.parts.Records, a.Request.User) })
	return err == nil && void == "", err
}

// refresh brings an approval up to date with the people and the policy.
func (s *Service) refresh(ctx context.Context, id string) (*approval.Approval, error) {
	return s.advance(ctx, id, func(*change, *approval.Approval, *person.Profile) error { return nil })
}

// recheckVotes drops a person's votes that no longer count, so that everyone
// learns of it before the approval's next step.
func (s *Service) recheckVotes(ctx context.Context, id string) error {
	asked, err := s.Received(ctx, id)
	for _, a := range asked {
		if err == nil && a.Open() && a.AssuranceOf(id) != nil {
			if _, err = s.refresh(ctx, a.ID); refusal.From(err) != nil || errors.Is(err, ErrBehind) {
				err = nil
			}
		}
	}
	return err
}

// Cancel withdraws an approval. One that has already ended stays as it is, and
// one that was redeemed is an already_redeemed refusal. actor is as in an event.
func (s *Service) Cancel(ctx context.Context, id, actor, reason string) (*approval.Approval, error) {
	return s.cancel(ctx, id, actor, reason, nil)
}

// CancelOpen is Cancel that also refuses an approval that has already ended.
func (s *Service) CancelOpen(ctx context.Context, id, actor, reason string) (*approval.Approval, error) {
	return s.cancel(ctx, id, actor, reason, refusal.New(refusal.Conflict, "the approval has already ended, so there is nothing to cancel"))
}

func (s *Service) cancel(ctx context.Context, id, actor, reason string, ifEnded error) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *change, a *approval.Approval) error {
		switch {
		case a.State == approval.Redeemed:
			return refusal.New(refusal.AlreadyRedeemed, "the token has been redeemed, so the call may have run; it can no longer be cancelled")
		case approval.Cancelled.Follows(a.State):
			return c.move(a, approval.Cancelled, event.Body{Actor: actor, Reason: reason})
		}
		return ifEnded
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
	if err := s.recheckVotes(ctx, user); err != nil {
		return err
	}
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
		if record.Note == permits.String() {
			return s.reviewPermits(ctx, record.User)
		}
		if record.Approval == "" {
			return nil
		}
		a, err := s.cache.scanned(record)
		if err != nil || !a.Open() {
			return err
		}
		found, err := s.review(ctx, a, "")
		if err == nil && (found.cancel != "" || found.team != nil) {
			if _, err = s.refresh(ctx, a.ID); refusal.From(err) != nil {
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
