package simulation

import (
	"slices"
	"time"
)

// names reports whether a crowd includes a person now. The user counts only as self.
func (m *model) names(c crowd, r *request, p *person) bool {
	switch {
	case !p.enabled() || r.decoy:
		return false
	case p.id == r.user || c.self:
		return p.id == r.user && c.self
	case c.manager:
		return m.person(r.user).manager == p.id
	}
	return slices.Contains(p.groups, c.group) || slices.Contains(c.users[:], p.id)
}

// fits says whether a person may fill one of these places now.
func (m *model) fits(r *request, at *places, p *person) verdict {
	return max(when(m.admits(r, at, at.who, p)), min(at.escalated, when(m.admits(r, at, at.escalateTo, p))))
}

// couldFit is fits once every escalation has begun.
func (m *model) couldFit(r *request, at *places, p *person) bool {
	return m.admits(r, at, at.who, p) || m.admits(r, at, at.escalateTo, p)
}

// isNamed reports whether a person is among the approvers, or would be after an escalation.
func (m *model) isNamed(r *request, p *person) bool {
	return slices.ContainsFunc(r.places, func(at *places) bool { return m.couldFit(r, at, p) })
}

// isAsked says whether a person is among those who may answer now.
func (m *model) isAsked(r *request, p *person) (asked verdict) {
	for _, at := range r.places {
		asked = max(asked, m.fits(r, at, p))
	}
	return asked
}

// mayBeUnnoticed reports whether someone who has not been asked has changed so lately
// that the request need not know yet.
func (m *model) mayBeUnnoticed(r *request, p *person) bool {
	changed := p.changed
	if absent := m.namedBy(p); absent != nil {
		changed = later(changed, absent.changed)
	}
	return len(r.of(p).prompts) == 0 && m.mayNotKnowOf(r, changed)
}

// mayNotKnowOf reports whether a request need not know yet of a change at that time.
// It looks again each minute, or after a tenth of its age.
func (m *model) mayNotKnowOf(r *request, changed time.Time) bool {
	lookAgain := max(time.Minute, m.now.Sub(r.created)/10)
	return changed.After(r.created) && m.now.Sub(changed) < lookAgain
}

// seating is a way to put people in places.
type seating struct {
	people []*person
	fits   func(*places, *person) bool
	// inviter names the admin who may be behind a person's vote. Each admin fills one place at most.
	inviter func(*person) string
}

// fills returns how many of a request's places can be filled, by trying every way.
func (s seating) fills(r *request) int {
	free := make([]int, len(r.places))
	for i, at := range r.places {
		free[i] = at.count
	}
	var best func(people []*person, inviters []string) int
	best = func(people []*person, inviters []string) int {
		if len(people) == 0 {
			return 0
		}
		p, most := people[0], best(people[1:], inviters)
		if s.inviter != nil && s.inviter(p) != "" {
			if slices.Contains(inviters, s.inviter(p)) {
				return most
			}
			inviters = append(slices.Clip(inviters), s.inviter(p))
		}
		for i, at := range r.places {
			if free[i] > 0 && s.fits(at, p) {
				free[i]--
				most = max(most, 1+best(people[1:], inviters))
				free[i]++
			}
		}
		return most
	}
	return best(s.people, nil)
}

func (s seating) fillsAll(r *request) bool {
	total := 0
	for _, at := range r.places {
		total += at.count
	}
	return len(s.people) >= total && s.fills(r) == total
}

// inviter returns the admin whose invitation limits a key, if that is at least so sure.
func inviter(key *device, atLeast verdict) string {
	if key == nil || key.isReplacement < atLeast {
		return ""
	}
	return key.invitedBy
}

func (m *model) voters(r *request) []*person {
	return filter(m.people, func(p *person) bool { return r.of(p).vote != nil })
}

// quorum says whether those of the people who have voted meet every requirement.
func (m *model) quorum(r *request, people []*person) verdict {
	meets := func(fits, limited verdict) bool {
		return seating{
			people:  filter(people, func(p *person) bool { return r.of(p).vote != nil }),
			fits:    func(at *places, p *person) bool { return m.fits(r, at, p) >= fits },
			inviter: func(p *person) string { return inviter(r.of(p).vote.key, limited) },
		}.fillsAll(r)
	}
	if !meets(maybe, yes) {
		return no
	}
	return unless(!meets(yes, maybe))
}

// isWanted reports whether a person's yes would surely fill one more place.
func (m *model) isWanted(r *request, p *person) bool {
	voters := m.voters(r)
	if r.of(p).vote != nil || m.deputyHasVoted(r, p) || m.deputyClashes(r, p) != no {
		return false
	}
	without := seating{people: voters, fits: func(at *places, p *person) bool { return m.fits(r, at, p) >= maybe }}
	with := seating{people: append(voters, p), fits: func(at *places, p *person) bool { return m.fits(r, at, p) == yes }}
	return with.fills(r) > without.fills(r)
}

// hasEnoughPeople reports whether the people who are named could meet the requirements.
func (m *model) hasEnoughPeople(r *request) bool {
	inPerson := func(at *places, p *person) bool { return m.names(at.who, r, p) || m.names(at.escalateTo, r, p) }
	return seating{people: m.people, fits: inPerson}.fillsAll(r)
}

// hope says whether a pending request can still be approved, with every escalation.
func (m *model) hope(r *request) verdict {
	return m.hopeAmong(r, func(at *places, p *person) bool { return m.couldFit(r, at, p) })
}

func (m *model) hopeAmong(r *request, fits func(*places, *person) bool) verdict {
	if r.decoy {
		return no
	}
	able := map[*person]verdict{}
	for _, p := range m.people {
		able[p] = m.isAble(r, p)
	}
	atLeast := func(sure verdict) seating {
		return seating{people: filter(m.people, func(p *person) bool { return able[p] >= sure }), fits: fits}
	}
	if !atLeast(maybe).fillsAll(r) {
		return no
	}
	return unless(!atLeast(yes).fillsAll(r))
}

// isAble says whether a person has given a yes, or can be reached and give one.
func (m *model) isAble(r *request, p *person) verdict {
	a := r.of(p)
	switch {
	case a.vote != nil:
		return unless(inviter(a.vote.key, maybe) != "")
	case a.isOut(), m.deputyHasVoted(r, p):
		return no
	case a.trouble != nil:
		// Someone with a key finds the request in their inbox.
		givenUp := a.trouble.answer == refusing && len(a.prompts) == 0 && len(p.devices) == 0
		return min(maybe, when(!givenUp))
	}
	byLink := min(when(m.webhookApproves), m.withoutKey(r, p))
	byKey := slices.ContainsFunc(p.has(passkey, app), func(key *device) bool {
		return m.byKey(r, p, key) == yes && inviter(key, maybe) == ""
	})
	// Someone who is away is not waited for, and a deputy shares a place.
	return unless(byLink != yes && !byKey || m.isAway(p) || m.isDeputy(r, p))
}

// escalate works out which escalations have begun. One may begin early if those asked so far will not do.
func (m *model) escalate(r *request) {
	if r.state != "pending" {
		return
	}
	for _, at := range r.places {
		switch {
		case !at.escalates() || at.escalated == yes:
		case !m.now.Before(at.escalateBy):
			// Nobody more need be asked for places that are filled.
			at.escalated = unless(len(m.voters(r)) > 0)
		case m.waitsOnlyForTheAbsent(r, at):
			at.escalated = yes
		case at.escalated == no:
			asked := func(at *places, p *person) bool { return m.fits(r, at, p) == yes }
			if m.hopeAmong(r, asked) != yes || at.escalateBy.Sub(r.created) > at.escalateAfter {
				at.escalated = maybe
			}
		}
	}
}

// dropLapsedVotes removes each yes whose approver was disabled, has left, or has removed the device.
func (m *model) dropLapsedVotes(r *request) (dropped int) {
	for _, p := range m.voters(r) {
		v := r.of(p).vote
		if !m.isDeputy(r, p) {
			v.standsFor, v.namedBy = nil, ""
		}
		if !m.isNamed(r, p) || !p.backs(v.key, v.at) {
			r.of(p).vote = nil
			dropped++
		}
	}
	return dropped
}
