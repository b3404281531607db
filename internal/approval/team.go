package approval

import (
	"cmp"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/user/person"
)

// Team is who must approve a request that needs more than its user, and how
// they have voted. An approval for the user alone has none.
type Team struct {
	Requirements Requirements `json:"requirements"`
	// Approvers has everyone whom the requirements named when they were
	// resolved, also those whom only an escalation will ask.
	Approvers []Approver `json:"approvers"`
	// UserName is what approvers are told of the request's user.
	UserName string `json:"user_name"`
	// Cards are the renderings for people other than the user, by their digests.
	Cards map[string]*card.Card `json:"cards,omitzero"`
}

// Approver is one person who is or may be asked.
type Approver struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Roles Roles  `json:"roles"`
	// Card is the digest of their rendering; empty for the request's own.
	Card string `json:"card,omitzero"`
	// Named is when they were found, and Prompted when they could first answer.
	Named    time.Time `json:"named"`
	Prompted time.Time `json:"prompted,omitzero"`
	// Contacted is set once the request is in their inbox and their prompts are planned.
	Contacted bool `json:"contacted,omitzero"`
	// HasDevice is set if they could then answer without a prompt.
	HasDevice    bool      `json:"has_device,omitzero"`
	Seen         time.Time `json:"seen,omitzero"`
	FailedChecks int       `json:"failed_checks,omitzero"`
	Withdrawals  int       `json:"withdrawals,omitzero"`
	// Vote is their yes, while it counts.
	Vote *Vote `json:"vote,omitzero"`
}

// Vote is one approver's yes.
type Vote struct {
	Cast      time.Time `json:"cast"`
	Assurance Assurance `json:"grant"`
}

// Find returns the approver with that id, or nil. A nil team has none.
func (t *Team) Find(id string) *Approver {
	if t != nil {
		for i := range t.Approvers {
			if t.Approvers[i].ID == id {
				return &t.Approvers[i]
			}
		}
	}
	return nil
}

// Voters returns those whose yes counts, in the order of their votes.
func (t *Team) Voters() []Approver {
	voters := slices.DeleteFunc(slices.Clone(t.Approvers), func(p Approver) bool { return p.Vote == nil })
	slices.SortStableFunc(voters, func(a, b Approver) int { return a.Vote.Cast.Compare(b.Vote.Cast) })
	return voters
}

// Seat returns the best seating of the approvers that keep picks.
func (t *Team) Seat(keep func(*Approver) bool) *Seating {
	seating := t.Requirements.Seat()
	for i := range t.Approvers {
		if keep(&t.Approvers[i]) {
			seating.Add(t.Approvers[i].Roles)
		}
	}
	return seating
}

// Tally returns the best seating of the votes.
func (t *Team) Tally() *Seating { return t.Seat(func(p *Approver) bool { return p.Vote != nil }) }

// Assurance returns what all the votes together are good for: the lowest tier,
// the earliest check, and the methods that every voter used.
func (t *Team) Assurance() *Assurance {
	var all *Assurance
	for _, voter := range t.Voters() {
		own := voter.Vote.Assurance
		if all == nil {
			all = &Assurance{Met: own.Met, AMR: slices.Clone(own.AMR), AuthTime: own.AuthTime}
		}
		all.Met = min(all.Met, own.Met)
		all.AMR = slices.DeleteFunc(all.AMR, func(method string) bool { return !slices.Contains(own.AMR, method) })
		if own.AuthTime.Before(all.AuthTime) {
			all.AuthTime = own.AuthTime
		}
	}
	return all
}

// Escalate starts one escalation whose requirement still needs votes, and
// reports whether it did. One starts when it is due, or sooner if those who have
// been asked and are in reach are too few.
func (t *Team) Escalate(now time.Time, inReach func(*Approver) bool) bool {
	tally := t.Tally()
	reachable := t.Seat(func(p *Approver) bool { return p.Vote != nil || !p.Prompted.IsZero() && inReach(p) })
	for _, r := range t.Requirements {
		needed := Roles{r.Role()}
		for i, e := range r.Escalate {
			if !e.Started && (!now.Before(e.Due) && tally.Wants(needed) || reachable.Wants(needed)) {
				r.Escalate[i].Started = true
				return true
			}
		}
	}
	return false
}

// PromptEveryoneDue marks as asked those to whom a requirement has become open,
// and returns how many that is.
func (t *Team) PromptEveryoneDue(now time.Time) (count int) {
	empty := t.Requirements.Seat()
	for i, p := range t.Approvers {
		if p.Prompted.IsZero() && empty.Wants(p.Roles) {
			t.Approvers[i].Prompted = now
			count++
		}
	}
	return count
}

func (t *Team) clone() *Team {
	if t == nil {
		return nil
	}
	clone := *t
	clone.Requirements, clone.Approvers = t.Requirements.Clone(), slices.Clone(t.Approvers)
	return &clone
}

// For returns the approval as one person has it, with their card and their
// progress. It is nil for someone who has not been asked. The request's user
// always has it, since they may say no. The result is for reading only.
func (a *Approval) For(person string) *Approval {
	own := a.Team.Find(person)
	if person != a.Request.User && (own == nil || own.Prompted.IsZero()) {
		return nil
	}
	if a.Team == nil {
		return a
	}
	view, r := *a, *a.Request
	view.Request, r.approver = &r, person
	view.Seen, view.FailedChecks = time.Time{}, 0
	// Only the user can hear the code that the agent speaks.
	r.Needs.Code = r.Needs.Code && person == r.User
	if own != nil {
		view.Seen, view.FailedChecks = own.Seen, own.FailedChecks
		if own.Card != "" {
			r.Card, r.CardDigest = a.Team.Cards[own.Card], own.Card
		}
	}
	return &view
}

// Approver returns whose request this is to answer: the person given to
// [Approval.For], and otherwise the user.
func (r *Request) Approver() string { return cmp.Or(r.approver, r.User) }

// Recipient returns whom a delivery prompts.
func (a *Approval) Recipient(delivery int) string {
	return cmp.Or(a.Deliveries[delivery].Approver, a.Request.User)
}

// AssuranceOf returns how one person said yes, or nil if they have not.
func (a *Approval) AssuranceOf(person string) *Assurance {
	if own := a.Team.Find(person); own != nil && own.Vote != nil {
		return &own.Vote.Assurance
	}
	if a.Team != nil || person != a.Request.User || a.Assurance == nil || a.Assurance.Met == tier.None || a.Assurance.Permit != "" {
		return nil
	}
	return a.Assurance
}

// Approvers returns the ids of those whose yes stands behind the approval.
func (a *Approval) Approvers() (ids []string) {
	if a.Team != nil {
		for _, voter := range a.Team.Voters() {
			ids = append(ids, voter.ID)
		}
	} else if a.Assurance != nil && a.Assurance.Met != tier.None {
		ids = append(ids, a.Request.User)
	}
	return ids
}

// NameOf returns what approvers call someone who is involved in a team's approval.
func (t *Team) NameOf(id string) string {
	if p := t.Find(id); p != nil {
		return p.Name
	}
	if id == erased {
		return "…"
	}
	return t.UserName
}

// PromptedAt returns when the person whose view this is could first answer.
func (a *Approval) PromptedAt() time.Time {
	if own := a.Team.Find(a.Request.Approver()); own != nil && !own.Prompted.IsZero() {
		return own.Prompted
	}
	return a.Request.Created
}

// erased takes the place of an approver's id once their data has been erased.
// No user can have it.
const erased = person.AdminPrefix

// Forget removes an approver with their vote. Their links then lead nowhere.
func (a *Approval) Forget(id string) {
	a.Team.Approvers = slices.DeleteFunc(a.Team.Approvers, func(p Approver) bool { return p.ID == id })
	for i, d := range a.Deliveries {
		if d.Approver == id {
			a.Deliveries[i] = Delivery{Channel: d.Channel, Approver: erased, State: Skipped}
		}
	}
	if a.Denial != nil && a.Denial.By == id {
		a.Denial = &Denial{By: erased}
	}
}
