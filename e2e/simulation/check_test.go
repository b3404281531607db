package simulation

import (
	"slices"
	"time"
)

// check holds the server to the model, and has the model follow where the server had a choice.
func (h *history) check() {
	messages := h.vendors.take()
	h.noteTrouble(messages)
	h.reviewPermits()
	open := h.openRequests()
	for _, r := range open {
		h.review(r)
	}
	for _, m := range messages {
		h.checkMessage(m)
	}
	for _, r := range open {
		h.checkState(r)
		// The end of a request can end its permit, and with that the calls that came after it.
		h.reviewPermits()
	}
	h.checkPermits()
	for _, r := range h.requests {
		if r.state == "pending" {
			h.checkEveryoneIsTold(r)
			h.checkPhones(r)
		}
		h.checkCards(r)
	}
}

// review brings the model of an open request up to date with the people, the policy and the time.
func (h *history) review(r *request) {
	h.tighten(r)
	h.tally["lost a vote"] += h.dropLapsedVotes(r)
	h.escalate(r)
	for _, p := range h.people {
		a, asked := r.of(p), h.isAsked(r, p) != no
		if asked && !a.eligible {
			a.stints++
		}
		a.eligible = asked
	}
}

func (h *history) checkState(r *request) {
	state := h.asClient(r.client).get("/approvals/"+r.id).want(rightState, "the status of "+r.String()).json().Status
	allowed := h.allowedStates(r)
	if !slices.Contains(allowed, state) {
		broken := rightState
		switch {
		case state == "pending" && h.hope(r) == no:
			broken = noDeadEnd
		case state == "approved" || state == "issued":
			broken = trueQuorum
		}
		fail(broken, "%v is %s, and should be one of %v; the votes that count are %v", r, state, allowed, h.voters(r))
	}
	r.mustBecome, r.mayBecome = "", ""
	if state == r.state {
		return
	}
	h.note("%v is %s", r, state)
	r.state = state
	switch state {
	case "approved":
		r.deadline = later(r.expires, h.now.Add(tokenTTL))
	case "issued":
		r.deadline = h.now.Add(tokenTTL)
	default:
		r.ended = h.now
		h.tally["ended as "+state]++
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// allowedStates returns the states that an open request can be in by now.
func (h *history) allowedStates(r *request) (states []string) {
	allow := func(state string, v verdict) {
		if v != no {
			states = append(states, state)
		}
	}
	if r.mustBecome != "" {
		return []string{r.mustBecome}
	}
	allow(r.mayBecome, when(r.mayBecome != ""))

	var failed, out, saw bool
	for _, a := range r.approvers {
		failed, out, saw = failed || a.failedChecks > 0, out || a.isOut(), saw || a.saw
	}
	stands := h.stands(r)
	allow("cancelled", when(stands != yes))

	switch overdue := !h.now.Before(r.deadline); {
	case overdue && r.state == "pending":
		allow("unverified", when(failed))
		allow("abandoned", when(saw))
		allow("expired", yes)
	case overdue:
		allow("lapsed", yes)
	case r.state != "pending":
		// A token under a permit that has ended need not show it before it is redeemed.
		allow(r.state, max(stands, when(r.under != nil)))
	case stands != no:
		quorum, hope := h.quorum(r, h.people), h.hope(r)
		allow("approved", quorum)
		if quorum == yes {
			break
		}
		unnoticed := slices.ContainsFunc(h.people, func(p *person) bool { return h.mayBeUnnoticed(r, p) })
		allow("pending", max(hope, when(r.client == concealed || unnoticed)))
		if hope != yes && !r.decoy {
			allow("unverified", when(out))
			allow("undeliverable", when(r.client != concealed))
			allow("cancelled", yes)
			// After a change of devices, the client is told to ask again.
			allow("expired", when(h.changed.After(r.created)))
		}
	}
	return states
}

// stands says whether the user, the policy and what was granted still allow an open request.
func (m *model) stands(r *request) verdict {
	user := m.person(r.user)
	switch {
	case r.decoy:
		return yes
	case !user.enabled() || user.lastDisable.After(r.created) || !r.covers(m.needsOf(r.call)):
		return no
	case r.under != nil:
		return r.under.stands
	case r.state == "pending":
		return yes
	}
	return m.quorum(r, m.people)
}

// checkDevices wants a person's devices listed, and learns the id of a new one.
func (h *history) checkDevices(p *person) {
	var listed []string
	for _, d := range h.account(p).Devices {
		listed = append(listed, d.ID)
	}
	for _, d := range p.has(passkey, app, phone) {
		if d.id == "" && len(listed) == 1 {
			d.id = listed[0]
		}
		if !slices.Contains(listed, d.id) {
			fail(devicesKnown, "%v of %v is not listed", d, p)
		}
		listed = filter(listed, func(id string) bool { return id != d.id })
	}
	if len(listed) > 0 {
		fail(devicesKnown, "%v still has the devices %v, which should be gone", p, listed)
	}
}

func (h *history) account(p *person) answer {
	return h.asAdmin().get("/admin/users/"+p.id).want(devicesKnown, "the account of "+p.id).json()
}

func (h *history) checkPermits() {
	for _, p := range h.permits {
		if !h.isRunning(p) || p.stands == no && h.changed.Before(h.now) {
			continue
		}
		listed := slices.ContainsFunc(h.account(h.person(p.from.user)).Permits, func(each struct{ ID string }) bool {
			return each.ID == p.from.id
		})
		if !p.stands.allows(listed) && p.total < permitTotal {
			fail(devicesKnown, "the permit of %v is listed: %t", p.from, listed)
		}
		if p.total < permitTotal {
			p.stands = when(listed)
		}
	}
}
