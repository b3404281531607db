package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/halt"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// Before each step towards running a call, its approval is reviewed: its client,
// its user, the policy and every vote are checked again.

const userDisabled = "the user was disabled or removed"

// review is what was looked up about an approval before its change. The change itself
// cannot reach the directory, or the shards of other approvers.
type review struct {
	// cancel says why the request may no longer go ahead, if it may not.
	cancel string
	// halt is one that covers the request, or nil.
	halt *halt.Halt
	// user is nil if the request has none, as a decoy or a public call.
	user *person.User
	// wanted is what the policy asks for now, and requirements what the approval
	// has once that is added.
	wanted, requirements approval.Requirements
	// members has each voter and the person who is answering, apart from the user.
	members map[string]member
}

// reviewRequest compares a request with its client, its user and the policy.
func (s *Service) reviewRequest(ctx context.Context, r *approval.Request) (*review, error) {
	client, err := s.parts.Client(ctx, r.Client)
	if refusal.From(err) != nil {
		return &review{cancel: "the client was disabled or removed"}, nil
	}
	if err != nil || r.Decoy || s.Voice().ForNobody(r) {
		return &review{}, err
	}
	user, err := s.lookUp(ctx, r.User)
	if err != nil {
		return nil, err
	}
	if user.Disabled {
		return &review{cancel: userDisabled}, nil
	}
	ruling := s.parts.Policy.Decide(policy.Question{
		Client: client.ForPolicy(), User: user, Scopes: r.Scopes, Call: r.Call,
		Floor: min(r.Needs.Tier, tier.Tap), Self: r.Route.SignsIn(), Time: r.Created,
	})
	if ruling.Refused != nil || !r.Needs.Covers(ruling.Needs) {
		return &review{cancel: "the policy now asks for more: " + ruling.Reason}, nil
	}
	return &review{user: user, wanted: requirementsOf(ruling)}, nil
}

func requirementsOf(ruling policy.Ruling) approval.Requirements {
	if ruling.Approvers == nil {
		return approval.UserAlone()
	}
	return ruling.Approvers
}

// review looks up all that an approval's next step depends on. answering is who is
// answering it, if anyone is. If this node's config is out of date, it returns
// [ErrBehind] instead of a review that would cancel the approval or drop a vote.
func (s *Service) review(ctx context.Context, a *approval.Approval, answering string) (*review, error) {
	r := a.Request
	found, err := s.reviewRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	found.halt, err = s.haltOf(ctx, r)
	if err != nil {
		return nil, err
	}
	var tightened bool
	found.requirements, tightened = a.Requirements.Tightened(found.wanted)
	doubtful := tightened || found.cancel != ""
	for _, id := range append(a.Approvers(), answering) {
		if id == "" || id == r.User {
			continue
		}
		m, err := s.memberOf(ctx, id, cmp.Or(found.user, &person.User{ID: r.User}), r, found.requirements)
		if err != nil {
			return nil, err
		}
		found.members = withEntry(found.members, id, m)
		vote := a.VoteOf(id)
		doubtful = doubtful || len(m.Roles) == 0 || vote != nil && !slices.Equal(vote.Roles, m.Roles)
	}
	if doubtful {
		return found, s.CheckCurrent(ctx)
	}
	return found, nil
}

// stillValidFor reports whether the approval has gained no requirement and no voter since
// the review was made.
func (found *review) stillValidFor(a *approval.Approval) bool {
	if _, more := found.requirements.Tightened(a.Requirements); more {
		return false
	}
	return !slices.ContainsFunc(a.Votes, func(v approval.Vote) bool {
		_, reviewed := found.members[v.Approver]
		return !reviewed && v.Approver != a.Request.User
	})
}

// updateReviewed reviews an approval, applies the result, and runs step in the same
// change. Applying it cancels an approval that may no longer go ahead, and drops votes
// that no longer count. If the approval has gained a vote since the review, all of this
// starts again.
func (s *Service) updateReviewed(
	ctx context.Context, id, answering string, step func(*change, *approval.Approval, *review) error,
) (*approval.Approval, error) {
	a, err := s.lastKnown(ctx, id)
	for err == nil {
		var found *review
		found, err = s.review(ctx, a, answering)
		if err != nil {
			break
		}
		stands := false
		a, err = s.update(ctx, id, func(c *change, a *approval.Approval) error {
			stands = found.stillValidFor(a)
			if !stands {
				return nil
			}
			c.review = found
			if err := c.applyReview(a, found); err != nil {
				return err
			}
			return step(c, a, found)
		})
		if stands {
			return a, err
		}
	}
	return nil, err
}

// reviewAndUpdate is [Service.updateReviewed] for a step in which nobody is answering,
// such as issuing or redeeming.
func (s *Service) reviewAndUpdate(
	ctx context.Context, id string, step func(*change, *approval.Approval) error,
) (*approval.Approval, error) {
	return s.updateReviewed(ctx, id, "", func(c *change, a *approval.Approval, _ *review) error { return step(c, a) })
}

func (c *change) applyReview(a *approval.Approval, found *review) error {
	if !a.Live(c.Now()) {
		return nil
	}
	if found.halt != nil {
		return c.cancelByHalt(a, found.halt)
	}
	reason, err := c.cancelReason(a, found)
	if err != nil {
		return err
	}
	if reason != "" {
		return c.move(a, approval.Cancelled, event.Body{Reason: reason})
	}
	requirements, tightened := a.Requirements.Tightened(found.wanted)
	if tightened && a.State != approval.Pending && !namesApprovers(a) {
		return c.move(a, approval.Cancelled, event.Body{Reason: "the policy now asks for further approvers"})
	}
	if tightened {
		a.Requirements = requirements.From(c.Now())
		a.User().Name = displayName(found.user)
		c.save(a)
		c.recordFor(a, event.ApproversChanged, event.Body{
			Requirements: a.Requirements,
			Reason:       "the policy now asks for more",
		})
	}
	changed, err := c.checkVotes(a, found)
	if err != nil || changed == "" && !tightened {
		return err
	}
	if a.State != approval.Pending && !a.Tally().Met() {
		return c.move(a, approval.Cancelled, event.Body{
			Reason: cmp.Or(changed, "the policy now asks for further approvers"),
		})
	}
	if err := c.approveIfMet(a, event.Body{}); err != nil {
		return err
	}
	return c.checkDeadEnd(a)
}

// cancelReason returns why a live approval may no longer go ahead, or "".
func (c *change) cancelReason(a *approval.Approval, found *review) (string, error) {
	profile, err := c.profile()
	switch {
	case err != nil, found.cancel != "":
		return found.cancel, err
	case profile.Disabled && !a.Request.Decoy:
		return userDisabled, nil
	case !profile.HeldAt(a.Request.Created):
		return "the user's id has passed to another person", nil
	}
	ended, err := c.permitEnded(a, profile)
	if ended {
		return permitHasEnded, err
	}
	return "", err
}

// checkVotes drops the votes that no longer count, and gives the others their
// present roles. It says what changed, or returns "" if nothing did.
func (c *change) checkVotes(a *approval.Approval, found *review) (changed string, err error) {
	profile, err := c.profile()
	if err != nil {
		return "", err
	}
	for _, vote := range slices.Clone(a.Votes) {
		voter := found.members[vote.Approver].eligibilityOn(a, c.Now())
		if vote.Approver == a.Request.User {
			voter = userEligibility(a, profile)
		}
		if why := vote.Lapsed(voter, c.Now()); why != "" {
			c.dropVote(a, vote.Approver, why)
			changed = why
		} else if !slices.Equal(vote.Roles, voter.Roles) {
			a.VoteOf(vote.Approver).Roles = voter.Roles
			a.VoteOf(vote.Approver).For = voter.For
			c.save(a)
			c.recordBy(a, vote.Approver, event.VoteChanged, event.Body{Roles: voter.Roles}.For(voter.For))
			changed = cmp.Or(changed, "the votes that count no longer meet the requirements")
		}
	}
	return changed, nil
}

func (c *change) dropVote(a *approval.Approval, id, why string) {
	a.DropVote(id)
	c.save(a)
	if namesApprovers(a) {
		c.recordBy(a, id, event.VoteDropped, event.Body{Reason: why})
	}
}

// Live reports whether the token with this jti is good now: issued, in time, not
// spent, and still backed by its user, client, votes and permit. It changes nothing.
func (s *Service) Live(ctx context.Context, a *approval.Approval, now time.Time, jti string) (bool, error) {
	if a.State != approval.Issued || a.Token.ID != jti || !a.Token.Current(now) {
		return false, nil
	}
	found, err := s.review(ctx, a, "")
	if err != nil {
		return false, err
	}
	trial := a.Clone()
	err = s.rehearse(ctx, a.Request.User, func(c *change) error {
		c.add(trial)
		if end, overdue := trial.Overdue(c.Now()); overdue {
			return c.move(trial, end, event.Body{})
		}
		return c.applyReview(trial, found)
	})
	return err == nil && trial.State == approval.Issued, err
}
