package receipt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
)

// quorum follows a team's votes through a receipt's events.
type quorum struct {
	requirements approval.Requirements
	// votes has the event of each vote that counts, and roles what it counts as.
	votes []*event.Body
	roles map[string]approval.Roles
	// approvedBy has the votes that counted when the request was approved.
	approvedBy []*event.Body
}

// checkQuorum checks that different people met the requirements when the
// request was approved, and still did when it was redeemed.
func (v *Verified) checkQuorum() error {
	q := &quorum{requirements: v.bodies[0].Requirements, roles: map[string]approval.Roles{}}
	for i, e := range v.receipt.Events {
		if err := v.follow(q, e.Type, v.bodies[i]); err != nil {
			return fmt.Errorf("event %d: %w", e.Index, err)
		}
	}
	if q.requirements != nil {
		v.quorum = q
	}
	return nil
}

func (v *Verified) follow(q *quorum, kind event.Type, body *event.Body) error {
	own := func(vote *event.Body) bool { return vote.Approver == body.Approver }
	switch kind {
	case event.ApproversChanged, event.ApproversEscalated:
		if q.requirements == nil {
			q.requirements = approval.UserAlone()
		}
		if !keepsEveryPlace(q.requirements, body.Requirements) {
			return errors.New("the requirements became weaker")
		}
		q.requirements = body.Requirements
	case event.VoteCast:
		switch {
		case body.Answer == nil || body.Assurance == nil || body.Assurance.Met < v.request.Needs.Tier:
			return errors.New("a vote does not meet the tier that the call needed")
		case body.Approver == "" || slices.ContainsFunc(q.votes, own):
			return errors.New("one person voted twice")
		}
		q.votes = append(q.votes, body)
		q.roles[body.Approver] = body.Roles
		return v.checkAnswer(approval.Approved, body)
	case event.VoteChanged:
		q.roles[body.Approver] = body.Roles
	case event.VoteDropped, event.VoteWithdrawn:
		q.votes = slices.DeleteFunc(q.votes, own)
	case event.Entered(approval.Approved), event.Entered(approval.Issued), event.Entered(approval.Redeemed):
		if q.requirements != nil && !q.met(v.request) {
			return errors.New("the votes do not meet the requirements")
		}
		q.approvedBy = slices.Clone(q.votes)
	}
	return nil
}

// keepsEveryPlace reports whether after has every place that before has.
func keepsEveryPlace(before, after approval.Requirements) bool {
	return !slices.ContainsFunc(before, func(old approval.Requirement) bool {
		return !slices.ContainsFunc(after, func(r approval.Requirement) bool { return r.Role() == old.Role() && r.Count >= old.Count })
	})
}

// met counts only the roles that the receipt itself does not contradict. Who is
// in a group, or is a manager, rests on the issuer's record.
func (q *quorum) met(r *approval.Request) bool {
	seating := q.requirements.Seat()
	for _, vote := range q.votes {
		var roles approval.Roles
		id := vote.Approver
		for _, named := range q.requirements.Everyone() {
			possible := id != r.User && id != r.Requester && (named.Users == nil || slices.Contains(named.Users, id))
			if named.Self {
				possible = id == r.User
			}
			if possible && slices.Contains(q.roles[id], named.Role()) {
				roles = append(roles, named.Role())
			}
		}
		seating.Add(roles)
	}
	return seating.Met()
}

// shownDigest returns the digest of the card that an answer was given on. An
// approver's own rendering comes with their answer.
func (v *Verified) shownDigest(body *event.Body) (string, error) {
	if body.Card == nil {
		return v.request.CardDigest, nil
	}
	return body.Card.Digest()
}

func (q *quorum) names() string {
	var names []string
	for _, vote := range q.approvedBy {
		names = append(names, vote.Approver)
	}
	return strings.Join(names, " and ")
}

func (v *Verified) approvers() section {
	s, q := section{Title: "The approvers"}, v.quorum
	if q == nil {
		return s
	}
	s.text("Requester", v.request.Requester)
	for _, r := range q.requirements {
		s.text("Required", r.String())
	}
	for _, vote := range q.approvedBy {
		s.text(card.Visible(vote.Approver), fmt.Sprintf("Approved %s, which met tier %s.", how(vote), vote.Assurance.Met))
		if c := vote.Card; c != nil {
			s.shown("  Card ("+c.Locale+")", c.Title)
			s.fields("  ", c.Fields)
			s.facts("  ", c)
		}
		s.code("  Digest", vote.Answer.Card)
	}
	return s
}
