package approval

import "strconv"

// Standing is what a message with buttons tells its reader. It is one of the constants
// below, the [Obstacle] that bars their yes, or an [Approval.FinalStanding].
type Standing string

// The standings of a person on a pending request.
const (
	// Asking is that of a prompt as it was first sent.
	Asking Standing = ""
	// Counted is that of someone who has said yes.
	Counted Standing = "counted"
	// NoLongerAsked is that of someone who has been disabled, or has lost their role.
	NoLongerAsked Standing = "no_longer_asked"
)

// Standing returns what the person's messages should say of a pending request.
func (b *Ballot) Standing() Standing {
	switch {
	case !b.MayRead():
		return NoLongerAsked
	case b.Vote() != nil:
		return Counted
	}
	return Standing(b.barredFromApproving())
}

// FinalStanding is what every message should say once the wait has ended. It changes with
// each yes that is taken back afterwards, and when its permit is revoked.
func (a *Approval) FinalStanding() Standing {
	return Standing(string(HasEnded) + "/" + strconv.Itoa(a.LateChanges))
}
