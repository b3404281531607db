package approval

import (
	"cmp"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// How many failures end an approval as unverified.
const (
	MaxFailedChecks = 5
	MaxWrongCodes   = 3
)

// Setting is what the server knows at the moment of an answer.
type Setting struct {
	Now time.Time
	// Device is the key that the answer's proof names, if the approver has it.
	Device *person.Device
	// LinkApproves is set if the link of the answer's channel may approve alone.
	LinkApproves bool
	// Code is the right short code.
	Code string
}

// Judge is the one check that every answer passes, wherever it came from. It
// returns the assurance of an approval that is good, nil for a denial that is good,
// and otherwise a refusal. a is what [Approval.For] gives for the person.
func (a *Approval) Judge(answer *Answer, s Setting) (*Assurance, error) {
	r := a.Request
	if !slices.Contains([]Decision{Approve, Deny, Report, Withdraw}, answer.Decision) {
		return nil, refusal.New(refusal.InvalidRequest, "decision must be approve, deny, report or withdraw")
	}
	means := Means{answer.Via, answer.Button, answer.Proof}
	err := a.Answerable(answer.Card)
	if answer.Decision != Approve && a.Open() && (means.personal() || a.takesBack(answer.Decision)) || answer.Decision == Report && a.Reportable() {
		err = r.shows(answer.Card)
	}
	if err = cmp.Or(err, a.permits(answer)); err != nil {
		return nil, err
	}
	if answer.Decision != Approve {
		return nil, r.checkSender(means, s)
	}
	assurance, err := r.Assure(means, s)
	if err == nil && r.Needs.Code && !equal(strings.Join(strings.Fields(answer.Code), ""), s.Code) {
		return nil, refusal.New(refusal.WrongCode, "that is not the code; type the digits that the agent gave you")
	}
	return assurance, err
}

// Reportable reports whether the request has ended with no answer from its user,
// who can still say, once, that they did not ask for it.
func (a *Approval) Reportable() bool {
	denied := a.State == Denied && (a.Denial == nil || a.Denial.By == a.Request.User)
	return !a.Open() && a.Assurance == nil && !denied && !a.Reported
}

// takesBack reports whether a decision is a person's way to withdraw their own
// yes, which they can do from wherever they gave it.
func (a *Approval) takesBack(decision Decision) bool {
	return a.AssuranceOf(a.Request.Approver()) != nil && (decision == Withdraw || decision == Deny && a.Team != nil)
}

// permits refuses a decision that is not this person's to make.
func (a *Approval) permits(answer *Answer) error {
	r := a.Request
	switch {
	case answer.Decision == Report && r.Approver() != r.User:
		return refusal.New(refusal.Forbidden, "only the user on whose behalf the agent acts can report a request; deny it instead")
	case answer.Decision == Withdraw && a.AssuranceOf(r.Approver()) == nil:
		return refusal.New(refusal.Conflict, "there is no approval of yours to take back")
	case answer.Decision == Approve && !a.MayApprove(r.Approver()):
		return refusal.New(refusal.Forbidden, "other people must approve this request; you can only deny it")
	case answer.Decision == Approve && answer.Permit && (r.Permit == nil || a.Team != nil):
		return refusal.New(refusal.InvalidRequest, "this card offers no permit; approve it without permit")
	}
	return nil
}

// MayApprove reports whether a person's yes can count.
func (a *Approval) MayApprove(person string) bool {
	if a.Team == nil {
		return person == a.Request.User
	}
	own := a.Team.Find(person)
	return own != nil && !own.Prompted.IsZero()
}

// Answerable returns a refusal unless the approval is pending and has that card.
func (a *Approval) Answerable(cardDigest string) error {
	if a.State != Pending {
		return refusal.New(refusal.NotPending, "this request is %s and can no longer be answered", a.State)
	}
	return a.Request.shows(cardDigest)
}

func (r *Request) shows(cardDigest string) error {
	if r.Decoy || !equal(cardDigest, r.CardDigest) {
		return refusal.New(refusal.CardMismatch, "the answer is for another card; open the request again and answer what it shows")
	}
	return nil
}

func (r *Request) checkSender(m Means, s Setting) error {
	switch {
	case m.Proof == nil && m.personal():
		return refusal.New(refusal.NeedsDevice, "sign in with an enrolled device to answer here")
	case m.Proof != nil && (m.Proof.User != r.Approver() || s.Device == nil):
		return refusal.New(refusal.DeviceRefused, "this device is not enrolled for the person who is being asked")
	}
	return nil
}

// Assure returns the assurance that a yes by those means would have, or why
// they are not enough. It is the part of [Approval.Judge] that needs no answer,
// so a page uses it to choose which button to offer.
func (r *Request) Assure(m Means, s Setting) (*Assurance, error) {
	if err := r.checkSender(m, s); err != nil {
		return nil, err
	}
	if r.Needs.Tier < tier.Tap {
		return nil, refusal.New(refusal.Forbidden, "this request is confirmed in the conversation, not on a card")
	}
	proof := m.Proof
	if proof != nil && s.Device.Enrolled.After(r.Created) {
		if proof.Signature != nil || m.personal() {
			return nil, refusal.New(refusal.DeviceRefused, "this device was enrolled after the request was made; ask for the request to be sent again")
		}
		// The browser's cookie is of no use here, but its link may still do.
		proof = nil
	}
	switch {
	case proof != nil && proof.verifies(r.Needs, s):
		return proof.assurance(tier.Verify, s.Now, "pop", "user", "mfa"), nil
	case r.Needs.Tier == tier.Verify:
		return nil, refusal.New(refusal.NeedsVerification, "this request needs a passkey or enrolled app that checks it is you, by face, finger or PIN")
	case proof != nil:
		return proof.assurance(tier.Tap, s.Now, "pop", "user"), nil
	case r.Needs.Device || !m.Button && !s.LinkApproves:
		return nil, refusal.New(refusal.NeedsDevice, "this link alone cannot approve; use your passkey or enrolled app")
	}
	return &Assurance{Met: tier.Tap, AMR: []string{"mca", "user"}, AuthTime: s.Now}, nil
}

// verifies reports whether the proof meets tier verify. A check with no time,
// or a time in the future, is stale.
func (p *Proof) verifies(needs Needs, s Setting) bool {
	if !p.Verified || !s.Device.Verifies {
		return false
	}
	if p.Signature != nil {
		return true
	}
	age := s.Now.Sub(p.Checked)
	return needs.Tier == tier.Verify && needs.MaxAge > 0 && age >= 0 && age <= time.Duration(needs.MaxAge)*time.Second
}

func (p *Proof) assurance(met tier.Tier, now time.Time, amr ...string) *Assurance {
	assurance := &Assurance{Met: met, AMR: amr, AuthTime: now, Device: p.Device}
	if met == tier.Verify && p.Signature == nil {
		assurance.AuthTime = p.Checked
	}
	return assurance
}

// equal is false for an empty value, so that a missing secret matches nothing.
func equal(given, want string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}
