package approval

import (
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval/tier"
)

// This file works out whether a pending request can still be approved, from the
// ballots of everyone whom its requirements name.

// Prospect is how likely a person is to approve a request. A greater one is better.
type Prospect uint8

// The prospects, worst first.
const (
	// unreachable people cannot be told of the request, or share their place with a voter.
	unreachable Prospect = iota
	// sponsored people were invited, or made deputy, by the same admin as someone who has voted.
	sponsored
	// out people have used up their tries.
	out
	// linksEnded and keysTooNew people could approve the same call, but only as a new request.
	linksEnded
	keysTooNew
	// distant people have not been reached yet, but a prompt is being tried again
	// or they can open their inbox. Nobody who is away is nearer than this.
	distant
	// inReach people have been told, or are about to be. Some of them must still get a key.
	inReach
)

// Prospect returns the prospect of a person who has not voted.
func (b *Ballot) Prospect() Prospect {
	switch obstacle := b.deputyObstacle(b.Approver.ID, b.For); {
	case obstacle == DeputySponsored:
		return sponsored
	case obstacle != "":
		return unreachable
	case b.Profile.AwayAt(b.Now):
		return min(b.reach(), distant)
	}
	return b.reach()
}

// reach is the prospect that a person has by their tries, devices and prompts.
func (b *Ballot) reach() Prospect {
	if b.Approver.OutOfTries() {
		return out
	}
	p := b.reached()
	needs := b.Request.Needs
	if p.Prompted.IsZero() && needs.Tier < tier.Verify && !needs.Device {
		// Their links are still to be made, and may do whatever has become of their keys.
		return inReach
	}
	obstacles := b.obstacles()
	switch {
	case len(obstacles) == 0, slices.Contains(obstacles, ""):
	case slices.Contains(obstacles, KeyTooNew):
		return keysTooNew
	case slices.Contains(obstacles, LinkEnded):
		return linksEnded
	case slices.Contains(obstacles, KeySponsored):
		return sponsored
	}
	arriving := func(d Delivery) bool { return d.State == Sent || d.State == Waiting && d.Attempts == 0 }
	retried := func(d Delivery) bool { return d.State == Waiting }
	switch {
	case p.Prompted.IsZero(), !p.Seen.IsZero(), slices.ContainsFunc(p.Deliveries, arriving):
		return inReach
	case len(b.Profile.Keys()) > 0, slices.ContainsFunc(p.Deliveries, retried):
		return distant
	}
	return unreachable
}

// obstacles returns what stands in the way of each means of approving that the
// person has, which is nothing for one that works.
func (b *Ballot) obstacles() []Obstacle {
	var all []Obstacle
	for _, key := range b.Profile.Keys() {
		if key.Verifies || b.Request.Needs.Tier < tier.Verify {
			all = append(all, b.CanSign(&key))
		}
	}
	for _, d := range b.reached().Deliveries {
		if d.State == Failed && b.reached().Seen.IsZero() {
			continue
		}
		if d.Paired && !b.stillPaired(d.Channel) {
			all = append(all, LinkEnded)
			continue
		}
		_, obstacle := b.Can(Approve, Means{Via: d.Channel, Button: d.Buttons && !b.NeedsCode()})
		all = append(all, obstacle)
	}
	return all
}

// reached returns the record that says how the person was prompted.
func (b *Ballot) reached() *Approver {
	if b.Carried != nil {
		return b.Carried
	}
	return b.Approver
}

// stillPaired reports whether the phone that was prompted on a channel is still the person's.
func (b *Ballot) stillPaired(channel string) bool {
	phone := b.Profile.Pairing(channel)
	return phone != nil && !phone.Enrolled.After(b.linksMade())
}

// NeedsNewRequest reports whether a repeat of the call must replace this request, because
// the person's devices have changed since it was made. Replacing it loses the votes so
// far, so once there are any, this holds only if the person cannot approve otherwise.
func (b *Ballot) NeedsNewRequest() bool {
	if b.State != Pending || !b.Wanted() || !b.Profile.DevicesChangedSince(b.Request.Created) {
		return false
	}
	prospect := b.Prospect()
	return len(b.Votes) == 0 || prospect == keysTooNew || prospect == linksEnded
}

// Prospects are those of the people who have not voted.
type Prospects []prospectOf

type prospectOf struct {
	id       string
	roles    Roles
	prospect Prospect
}

// ProspectsOf works out the prospect of each of these people.
func ProspectsOf(ballots []*Ballot) Prospects {
	all := make(Prospects, len(ballots))
	for i, b := range ballots {
		all[i] = prospectOf{b.Approver.ID, b.Roles, b.Prospect()}
	}
	return all
}

// seatWith returns the best seating of the votes and of everyone with at least that prospect.
func (a *Approval) seatWith(people Prospects, least Prospect) *Seating {
	seating := a.Tally()
	for _, p := range people {
		if p.prospect >= least && a.VoteOf(p.id) == nil {
			seating.Add(p.roles)
		}
	}
	return seating
}

// Escalate starts the escalations whose requirements still need votes, and reports
// whether it started any. One starts when it is due, or sooner if the people who
// are in reach are too few.
func (a *Approval) Escalate(now time.Time, people Prospects) bool {
	escalated := false
	for _, r := range a.Requirements {
		place := Roles{r.Role()}
		for i, e := range r.Escalate {
			if e.Started || !a.Tally().Wants(place) {
				continue
			}
			if !now.Before(e.Due) || a.seatWith(people, inReach).Wants(place) {
				r.Escalate[i].Started = true
				escalated = true
			}
		}
	}
	return escalated
}

// NextEscalation returns when the next escalation after now is due, or zero if none is.
func (a *Approval) NextEscalation(now time.Time) time.Time {
	var next time.Time
	for _, r := range a.Requirements {
		for _, e := range r.Escalate {
			if !e.Started && e.Due.After(now) && (next.IsZero() || e.Due.Before(next)) {
				next = e.Due
			}
		}
	}
	return next
}

// DeadEnd returns the state in which a pending request must end because these
// people can no longer approve it, and why. The state is empty while they can.
//
// A client that may not learn who exists would learn it from an early end, so its
// request ends only by what a person has done to answer it.
func (a *Approval) DeadEnd(people Prospects) (end State, reason string) {
	met := func(least Prospect) bool { return a.seatWith(people, least).Met() }
	switch {
	case a.Request.Needs.Tier < tier.Tap, a.Request.Decoy, met(distant):
		return "", ""
	case met(keysTooNew):
		return Expired, "the device that it needs was enrolled after it was made, so the client is to ask again"
	case !met(linksEnded) && met(out):
		return Unverified, "too many failed tries"
	case a.Request.Concealed:
		return "", ""
	case met(linksEnded):
		return Expired, "its links ended with a change of devices, so the client is to ask again"
	case a.Requirements.IsUserAlone():
		return Undeliverable, "no channel could reach the person, who has no enrolled device"
	case met(sponsored):
		return Undeliverable, "one admin has lately invited the keys of several approvers, or made them deputies, " +
			"and these can fill only one place"
	case met(unreachable):
		return Undeliverable, "too few of the approvers could be reached"
	}
	return Undeliverable, "too few people are left who may approve it"
}
