package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// candidate is a person whom a request's requirements name.
type candidate struct {
	*person.User
	roles approval.Roles
}

// rolesOf returns the roles that someone has now in a request by user. Neither
// the user nor the requester has any but "self".
func rolesOf(p, user *person.User, r *approval.Request, requirements approval.Requirements) (roles approval.Roles) {
	for _, named := range requirements.Everyone() {
		has := named.Self && p.ID == user.ID
		if p.ID != user.ID && p.ID != r.Requester {
			has = named.Manager && p.ID == user.Manager || slices.Contains(named.Users, p.ID) || named.Group != "" && slices.Contains(p.Groups, named.Group)
		}
		if has && !p.Disabled {
			roles = append(roles, named.Role())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roles)))
}

// convene finds everyone whom the requirements name. The error is an
// access_denied refusal if they are too few to meet them, or too many.
func (s *Service) convene(ctx context.Context, user *person.User, r *approval.Request, requirements approval.Requirements) ([]candidate, error) {
	var found []candidate
	listed := map[string]bool{}
	for _, named := range requirements.Everyone() {
		people, err := s.people(ctx, named, user)
		if err != nil {
			return nil, err
		}
		for _, p := range people {
			if roles := rolesOf(p, user, r, requirements); len(roles) > 0 && !listed[p.ID] {
				found, listed[p.ID] = append(found, candidate{p, roles}), true
			}
		}
	}
	if len(found) > approval.MaxApprovers {
		return nil, notPermitted("more than %d people could approve this call; an operator can name fewer", approval.MaxApprovers)
	}
	// An admin's disabling is in the profile. Only as many are read as it takes.
	seating := requirements.Escalated().Seat()
	for _, c := range found {
		if seating.Wants(c.roles) {
			profile, err := records.Profile.Read(ctx, s.parts.Records, c.ID)
			if err != nil {
				return nil, err
			}
			if !profile.Disabled {
				seating.Add(c.roles)
			}
		}
	}
	if !seating.Met() {
		return nil, notPermitted("too few people could approve this call; an operator can find out why with argseal doctor")
	}
	return found, nil
}

func notPermitted(format string, args ...any) error {
	refused := refusal.New(refusal.AccessDenied, format, args...)
	refused.Unpermitted = true
	return refused
}

func (s *Service) people(ctx context.Context, named approval.People, user *person.User) (found []*person.User, err error) {
	ids := named.Users
	switch {
	case named.Self:
		return []*person.User{user}, nil
	case named.Group != "":
		if found, err = s.parts.Users.Members(ctx, named.Group, approval.MaxGroupSize+1); len(found) > approval.MaxGroupSize {
			return nil, notPermitted("a group that approves this call has more than %d members; an operator can name a smaller one", approval.MaxGroupSize)
		}
		return found, err
	case named.Manager && user.Manager != "":
		ids = []string{user.Manager}
	}
	for _, id := range ids {
		p, err := s.parts.Users.ByID(ctx, id)
		if err == nil {
			found = append(found, p)
		} else if refusal.From(err) == nil {
			return nil, err
		}
	}
	return found, nil
}

// CheckApprovers returns a refusal if a request by user could not meet the
// requirements as the people are now. It changes nothing.
func (s *Service) CheckApprovers(ctx context.Context, user *person.User, requirements approval.Requirements) error {
	_, err := s.convene(ctx, user, &approval.Request{}, requirements)
	return err
}

func displayName(p *person.User) string { return card.Visible(cmp.Or(p.Name, p.ID)) }

// formTeam gives a new approval its approvers.
func (c *change) formTeam(q *admission, a *approval.Approval) {
	a.Team = &approval.Team{UserName: displayName(q.user), Cards: q.cards.others}
	c.enlist(a, q.ruling.Approvers, q.candidates)
	for i, digest := range q.cards.digests {
		a.Team.Approvers[i].Card = digest
	}
}

// enlist sets a team's requirements, and adds the people who are new to it.
func (c *change) enlist(a *approval.Approval, requirements approval.Requirements, candidates []candidate) {
	team := a.Team
	team.Requirements = requirements.Clone()
	for _, r := range team.Requirements {
		for i, e := range r.Escalate {
			if e.Due.IsZero() {
				r.Escalate[i].Due = c.Now().Add(e.After)
				c.attendAt(a, r.Escalate[i].Due, "escalate")
			}
		}
	}
	for _, p := range candidates {
		if known := team.Find(p.ID); known == nil {
			team.Approvers = append(team.Approvers, approval.Approver{ID: p.ID, Name: displayName(p.User), Roles: p.roles, Named: c.Now()})
		} else if known.Vote == nil {
			known.Roles = p.roles
		}
	}
}
