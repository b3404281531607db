package simulation

import (
	"slices"
	"time"
)

// longestWait covers a retry's longest wait, and the minute of limits.prompts_per_minute
// with the 15 seconds after which a prompt tries for a turn again.
const longestWait = 76 * time.Second

// about returns the request that a message concerns, who gets it, and on which phone if any.
func (h *history) about(m *message) (*request, *person, *device) {
	r := find(h.requests, func(r *request) bool { return r.id == m.approval })
	if r == nil {
		fail(onlyReaders, "%s has a message about %q, which nobody asked for", m.channel, m.approval)
	}
	if m.channel == webhook {
		return r, h.person(m.user), nil
	}
	for _, p := range h.people {
		if d := find(p.devices, func(d *device) bool { return d.topic == m.topic }); d != nil {
			return r, p, d
		}
	}
	fail(onlyReaders, "a message about %v went to a topic that nobody paired", r)
	return nil, nil, nil
}

// noteTrouble comes first, since a prompt that fails can start an escalation.
func (h *history) noteTrouble(messages []*message) {
	for _, m := range messages {
		if m.approval == "" || m.answer == up {
			continue
		}
		r, p, _ := h.about(m)
		r.faulted = true
		if m.kind != promptMessage || m.channel != webhook {
			continue
		}
		// The calls of a batch share their prompts.
		for _, each := range h.requests {
			if each == r || r.inBatch && each.customer == r.customer {
				each.of(p).trouble = &prompt{message: m, at: h.now}
				each.of(p).failedTries++
			}
		}
	}
}

func (h *history) checkMessage(m *message) {
	if m.channel == webhook && m.answer == up {
		if h.sent[m.id] {
			fail(sentOnce, "the webhook got %s for %s again", m.kind, m.user)
		}
		h.sent[m.id] = true
	}
	switch m.kind {
	case promptMessage:
		h.checkPrompt(m)
	case closedMessage:
		h.checkClosed(m)
	}
	h.noteNotification(m)
}

func (h *history) checkPrompt(m *message) {
	r, p, phone := h.about(m)
	a := r.of(p)
	if r.inBatch {
		m.batchLink, m.link = m.link, ""
	}
	switch {
	case r.state != "pending" && !r.inBatch:
		fail(sentOnce, "%v was prompted about %v, which is %s", p, r, r.state)
	case h.isAsked(r, p) == no:
		fail(onlyReaders, "%v was prompted about %v, and may not answer it", p, r)
	case phone != nil && phone.gone:
		fail(onlyReaders, "%v of %v was shown %v, and is no longer paired", phone, p, r)
	}
	p.lastPrompt = h.now
	if m.answer != up {
		return
	}
	// After a fault, the server cannot tell whether the buttons were ever taken away.
	reopens := func(sent *prompt) bool { return sent.id == m.id && (sent.closed || r.faulted) }
	if first := find(a.promptsOn(ntfy), reopens); first != nil {
		// The notification has its buttons back. The old ones stay among the prompts, to be pressed again.
		h.tally["got buttons back"]++
		a.reopened++
		a.prompts = append(a.prompts, &prompt{message: m, at: first.at, takeBacks: a.takeBacks, phone: phone})
		return
	}
	a.prompts = append(a.prompts, &prompt{message: m, at: h.now, takeBacks: a.takeBacks, phone: phone})

	reminders := filter(h.tool(r.tool).reminders, func(after time.Duration) bool { return !h.now.Before(r.created.Add(after)) })
	got := len(a.promptsOn(m.channel))
	if m.channel == ntfy {
		got -= a.reopened
	}
	if got > a.stints+len(reminders) {
		fail(sentOnce, "%v has had %d prompts about %v by %s, with %d reminders due", p, got, r, m.channel, len(reminders))
	}
	// A prompt to someone whom only one escalation names shows that it has begun.
	fitting := filter(r.places, func(at *places) bool { return h.fits(r, at, p) != no })
	if len(fitting) == 1 && h.fits(r, fitting[0], p) == maybe {
		fitting[0].escalated = yes
		h.tally["escalated early"]++
	}
}

func (a *approver) promptsOn(c channel) []*prompt {
	return filter(a.prompts, func(sent *prompt) bool { return sent.channel == c })
}

func (h *history) checkClosed(m *message) {
	if m.channel != webhook || m.answer != up {
		return
	}
	r, p, _ := h.about(m)
	a := r.of(p)
	a.closed++
	if a.closed > len(a.promptsOn(webhook))+a.failedTries {
		fail(sentOnce, "%v has been told %d times that %v is closed", p, a.closed, r)
	}
}

// checkClosedMessages wants everyone who was prompted to have heard of the end.
func (h *history) checkClosedMessages() {
	for _, r := range h.requests {
		for _, p := range h.people {
			a := r.of(p)
			hasEnded := r.state != "pending" && !r.faulted && r.isPlain()
			isOwed := len(a.promptsOn(webhook)) > 0 && p.lastDisable.IsZero() && a.eligible
			if hasEnded && isOwed && a.closed == 0 {
				fail(sentOnce, "%v was never told that %v is %s", p, r, r.state)
			}
		}
	}
}

// checkEveryoneIsTold wants a prompt for each person whose yes is needed, or a reason why it is late.
func (h *history) checkEveryoneIsTold(r *request) {
	if r.inBatch {
		// Its prompts may be filed under another call of the batch.
		return
	}
	for _, p := range h.people {
		a := r.of(p)
		if len(a.prompts) > 0 || h.isAsked(r, p) != yes || a.isOut() || a.saw || a.tookBack || !h.isWanted(r, p) {
			continue
		}
		if h.mayBeUnnoticed(r, p) {
			continue
		}
		if a.trouble != nil {
			givenUp := a.trouble.answer == refusing || a.failedTries >= maxTries
			// A try that would come too late is not made.
			if givenUp || h.now.Sub(a.trouble.at) <= 2*longestWait || r.expires.Sub(a.trouble.at) <= 2*longestWait {
				continue
			}
		}
		if h.promptsPerMinute > 0 && p.id != r.user && h.now.Sub(p.lastPrompt) <= longestWait {
			h.tally["waited for a turn"]++
			continue
		}
		fail(noDeadEnd, "%v is needed for %v and has not been prompted", p, r)
	}
}

// wasToldOf returns the people who hold a link to a request.
func (m *model) wasToldOf(r *request) []*person {
	return filter(m.people, func(p *person) bool { return slices.ContainsFunc(r.of(p).prompts, hasLink) })
}

func hasLink(sent *prompt) bool { return sent.link != "" }
