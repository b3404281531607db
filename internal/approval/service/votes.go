package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// maxWithdrawals is how often an approver can take back a vote and leave the
// request open. One more counts as a no, which bounds the approval's events.
const maxWithdrawals = 3

// teamReview is what was looked up about a team before a change, since the
// approvers' records are on other shards.
type teamReview struct {
	user *person.User
	// tightened is set if the policy now asks for more, and candidates then has
	// the people whom it names.
	tightened  approval.Requirements
	candidates []candidate
	// standings has each voter, and the person who is answering.
	standings map[string]standing
}

// standing is how one approver stands now.
type standing struct {
	// roles is empty for someone who is disabled, gone or no longer named.
	roles   approval.Roles
	profile *person.Profile
}

// lapsed returns why an approver's vote no longer counts, or "".
func (st standing) lapsed(p *approval.Approver) string {
	switch vote := p.Vote; {
	case len(st.roles) == 0:
		return "the approver was disabled or removed, or is no longer among those who may answer"
	case !vote.Cast.After(st.profile.LastDisabled):
		return "the approver has been disabled since"
	case !st.profile.Backs(vote.Assurance.Device, vote.Cast):
		return "a device that may have given it was removed"
	}
	return ""
}

// reviewTeam compares a team with the policy's requirements, and its voters and
// answering, if set, with the directory. A refusal means that the approval
// can no longer be met.
func (s *Service) reviewTeam(ctx context.Context, a *approval.Approval, user *person.User, wanted approval.Requirements, answering string) (review *teamReview, err error) {
	review = &teamReview{user: user, standings: map[string]standing{}}
	team := cmp.Or(a.Team, &approval.Team{Requirements: approval.UserAlone()})
	if wanted == nil {
		wanted = approval.UserAlone()
	}
	requirements, doubtful := team.Requirements.Tightened(wanted)
	if doubtful {
		review.tightened = requirements
		if review.candidates, err = s.convene(ctx, user, a.Request, requirements); err != nil {
			return nil, err
		}
	}
	for _, p := range team.Approvers {
		if p.Vote == nil && p.ID != answering {
			continue
		}
		st, err := s.standingOf(ctx, &p, user, a.Request, requirements)
		if err != nil {
			return nil, err
		}
		review.standings[p.ID] = st
		doubtful = doubtful || !slices.Equal(st.roles, p.Roles) || p.Vote != nil && st.lapsed(&p) != ""
	}
	if doubtful {
		err = s.CheckCurrent(ctx)
	}
	return review, err
}

func (s *Service) standingOf(ctx context.Context, p *approval.Approver, user *person.User, r *approval.Request, requirements approval.Requirements) (st standing, err error) {
	if st.profile, err = records.Profile.Read(ctx, s.parts.Records, p.ID); err != nil || st.profile.Disabled || !st.profile.HeldAt(p.Named) {
		return st, err
	}
	found, err := s.parts.Users.ByID(ctx, p.ID)
	if err == nil {
		st.roles = rolesOf(found, user, r, requirements)
	} else if refusal.From(err) == nil {
		return st, err
	}
	return st, nil
}

// of returns how someone stands. Whoever was not reviewed has no roles.
func (review *teamReview) of(id string) standing {
	if review == nil {
		return standing{}
	}
	return review.standings[id]
}

// holds reports whether an approval's votes still meet all that is required.
func (review *teamReview) holds(a *approval.Approval) bool {
	if a.Team == nil {
		return review.tightened == nil
	}
	requirements := a.Team.Requirements
	if review.tightened != nil {
		requirements = review.tightened
	}
	seating := requirements.Seat()
	for _, p := range a.Team.Voters() {
		if st := review.standings[p.ID]; st.lapsed(&p) == "" {
			seating.Add(st.roles)
		}
	}
	return seating.Met()
}

// applyReview brings an open approval up to date with a review.
func (c *change) applyReview(a *approval.Approval, review *teamReview) error {
	if a.Team == nil && review.tightened != nil && a.State != approval.Pending {
		return c.move(a, approval.Cancelled, event.Body{Reason: "the policy now asks for further approvers"})
	}
	changed := c.tighten(a, review)
	if a.Team == nil {
		return nil
	}
	for id, st := range review.standings {
		p := a.Team.Find(id)
		if p == nil {
			continue
		}
		if p.Vote != nil {
			if why := st.lapsed(p); why != "" {
				p.Vote, changed = nil, true
				c.recordBy(a, id, event.VoteDropped, event.Body{Reason: why})
			} else if !slices.Equal(p.Roles, st.roles) {
				c.recordBy(a, id, event.VoteChanged, event.Body{Roles: st.roles})
			}
		}
		// Someone who has lost every role keeps the old ones on record, in case they return.
		if len(st.roles) > 0 && !slices.Equal(p.Roles, st.roles) {
			p.Roles, changed = st.roles, true
		}
	}
	if changed {
		c.save(a)
	}
	return c.recount(a)
}

// tighten adds what the policy now asks for. Another node may have done so since the review.
func (c *change) tighten(a *approval.Approval, review *teamReview) (changed bool) {
	if review.tightened == nil {
		return false
	}
	if r := a.Request; a.Team == nil {
		a.Team = &approval.Team{Requirements: approval.UserAlone(), UserName: displayName(review.user)}
		a.Team.Approvers = []approval.Approver{{
			ID: r.User, Name: a.Team.UserName, Roles: approval.Roles{a.Team.Requirements[0].Role()}, Named: r.Created, Prompted: r.Created,
			Contacted: true, HasDevice: true, Seen: a.Seen, FailedChecks: a.FailedChecks,
		}}
	}
	requirements, changed := a.Team.Requirements.Tightened(review.tightened)
	if changed {
		c.enlist(a, requirements, review.candidates)
		c.recordFor(a, event.ApproversChanged, event.Body{Requirements: a.Team.Requirements, Reason: "the policy now asks for more"})
	}
	return changed
}

// recount does what follows from a team's votes, prompts and time.
func (c *change) recount(a *approval.Approval) error {
	team := a.Team
	if a.State != approval.Pending {
		if a.Live(c.Now()) && !team.Tally().Met() {
			return c.move(a, approval.Cancelled, event.Body{Reason: "the votes that count no longer meet the requirements"})
		}
		return nil
	}
	inReach := func(p *approval.Approver) bool {
		return !p.Contacted || !p.Seen.IsZero() || a.Prompts(p.ID, func(d approval.Delivery) bool {
			return d.State == approval.Sent || d.State == approval.Waiting && d.Attempts == 0
		})
	}
	asked, escalated := team.PromptEveryoneDue(c.Now()), false
	for team.Escalate(c.Now(), inReach) {
		asked, escalated = asked+team.PromptEveryoneDue(c.Now()), true
	}
	if escalated {
		c.recordFor(a, event.ApproversEscalated, event.Body{Requirements: team.Requirements})
	}
	if team.Tally().Met() {
		a.Assurance = team.Assurance()
		return c.move(a, approval.Approved, event.Body{Assurance: a.Assurance})
	}
	if asked > 0 {
		// Each round of asking needs a job of its own.
		c.attendAt(a, c.Now(), rand.Text())
	}
	if asked > 0 || escalated {
		c.save(a)
	}
	hope := team.Seat(func(p *approval.Approver) bool {
		trying := a.Prompts(p.ID, func(d approval.Delivery) bool { return d.State != approval.Failed })
		return p.Vote != nil || !p.Prompted.IsZero() && (inReach(p) || p.HasDevice || trying)
	})
	if hope.Met() || a.Request.Concealed {
		return nil
	}
	return c.move(a, approval.Undeliverable, event.Body{Reason: "too few of the approvers could be reached"})
}

// vote records an approver's yes. One who has already voted changes nothing.
func (c *change) vote(a *approval.Approval, id string, assurance *approval.Assurance, body event.Body) error {
	p := a.Team.Find(id)
	if p.Vote != nil {
		return nil
	}
	p.Vote = &approval.Vote{Cast: c.Now(), Assurance: *assurance}
	c.skipLaterDeliveries(a, id)
	c.save(a)
	body.Assurance, body.Roles, body.WaitedMS = assurance, p.Roles, max(1, c.Now().Sub(p.Prompted).Milliseconds())
	c.recordBy(a, id, event.VoteCast, body)
	if err := c.recount(a); err != nil || a.State != approval.Pending {
		return err
	}
	for i, d := range a.Deliveries {
		if d.Buttons && d.State == approval.Sent && a.Recipient(i) == id {
			c.closeDelivery(a, i)
		}
	}
	return nil
}

// takeBack removes an approver's yes and leaves the request open, if it can.
func (c *change) takeBack(a *approval.Approval, id string, body event.Body) (done bool) {
	p := a.Team.Find(id)
	if p == nil || a.State != approval.Pending || p.Withdrawals >= maxWithdrawals {
		return false
	}
	p.Vote, p.Withdrawals = nil, p.Withdrawals+1
	c.save(a)
	c.recordBy(a, id, event.VoteWithdrawn, body)
	return true
}

// recordBy is recordFor for an event that concerns one of the people who are asked.
func (c *change) recordBy(a *approval.Approval, id string, kind event.Type, body event.Body) {
	if a.Team != nil {
		body.Approver = id
	}
	c.recordFor(a, kind, body)
}
