package site

import "github.com/argseal/argseal/internal/approval"

// Phase is where an approval stands, as the person is told it. Its wording is
// at pages.phase.NAME.title and .text.
type Phase struct {
	Name string
	// Tone names the colour and the icon: waiting, good, bad or neutral.
	Tone string
}

// PhaseOf returns the phase of an approval.
func PhaseOf(a *approval.Approval) Phase {
	switch a.State {
	case approval.Pending:
		return pendingPhase(a)
	case approval.Approved, approval.Issued:
		if a.Request.Call == nil {
			return Phase{"confirmed", "good"}
		}
		return Phase{"approved", "good"}
	case approval.Redeemed:
		return redeemedPhase(a.Outcome)
	case approval.Denied:
		if a.Assurance != nil && (a.Team == nil || a.Denial != nil && a.Denial.By == a.Request.Approver()) {
			return Phase{"withdrawn", "bad"}
		}
		return Phase{"denied", "bad"}
	case approval.Unverified:
		if a.WrongCodes >= approval.MaxWrongCodes {
			return Phase{"wrong_code", "bad"}
		}
		return Phase{"unverified", "bad"}
	case approval.Expired:
		if a.AskAgain() {
			return Phase{"resent", "neutral"}
		}
	case approval.Abandoned, approval.Undeliverable:
		return Phase{"expired", "neutral"}
	}
	return Phase{string(a.State), "neutral"}
}

func pendingPhase(a *approval.Approval) Phase {
	switch reader := a.Request.Approver(); {
	case a.AssuranceOf(reader) != nil:
		return Phase{"voted", "waiting"}
	case !a.MayApprove(reader):
		return Phase{"others", "waiting"}
	}
	return Phase{"pending", "waiting"}
}

// Unanswered reports whether the reader can still answer.
func (p Phase) Unanswered() bool { return p.Name == "pending" || p.Name == "others" }

func redeemedPhase(outcome *approval.Outcome) Phase {
	switch {
	case outcome == nil:
		return Phase{"redeemed", "good"}
	case outcome.Succeeded:
		return Phase{"succeeded", "good"}
	}
	return Phase{"failed", "bad"}
}

// Title returns the key of the phase's heading.
func (p Phase) Title() string { return "pages.phase." + p.Name + ".title" }

// Text returns the key of the sentence that explains the phase.
func (p Phase) Text() string { return "pages.phase." + p.Name + ".text" }
