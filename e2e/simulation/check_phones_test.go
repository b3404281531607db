package simulation

// noteNotification keeps what a phone shows now, since a notification replaces the last one with its id.
func (h *history) noteNotification(m *message) {
	if m.channel != ntfy || m.answer != up || m.approval == "" {
		return
	}
	r, p, _ := h.about(m)
	for _, sent := range r.of(p).promptsOn(ntfy) {
		if sent.id == m.id {
			sent.closed = m.kind == closedMessage
		}
	}
}

// checkPhones wants a pending request's notifications to ask exactly those whose yes is needed.
func (h *history) checkPhones(r *request) {
	if r.inBatch || r.faulted || h.mayNotKnowOf(r, h.changed) {
		return
	}
	for _, p := range h.people {
		a := r.of(p)
		for _, sent := range filter(a.promptsOn(ntfy), func(sent *prompt) bool { return !sent.phone.gone }) {
			ofNoUse := a.vote != nil || a.isOut() || h.isAsked(r, p) == no || h.isPlaceFilled(r, p)
			switch {
			case ofNoUse && !sent.closed:
				fail(buttonsWork, "%v of %v still asks for a yes to %v", sent.phone, p, r)
			case !ofNoUse && sent.closed && h.isAsked(r, p) == yes && h.isWanted(r, p):
				fail(trueStatus, "%v of %v no longer asks for the yes that %v needs", sent.phone, p, r)
			}
		}
	}
}

// isPlaceFilled reports whether the votes surely leave no place for a person.
func (m *model) isPlaceFilled(r *request, p *person) bool {
	voters := m.voters(r)
	without := seating{people: voters, fits: func(at *places, p *person) bool { return m.fits(r, at, p) == yes }}
	with := seating{people: append(voters, p), fits: func(at *places, p *person) bool { return m.fits(r, at, p) >= maybe }}
	return with.fills(r) <= without.fills(r)
}
