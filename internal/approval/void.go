package approval

import (
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/user/person"
)

// VoidFor returns why the approval no longer speaks for the user whose profile
// this is, or "" if it still does.
func (a *Approval) VoidFor(profile *person.Profile) string {
	switch given := a.Assurance; {
	case !profile.HeldAt(a.Request.Created):
		return "the user's id has passed to another person"
	case a.Team != nil || given != nil && given.Permit != "":
		// Each vote and each permit is checked by itself.
	case given != nil && given.Met >= tier.Tap && !profile.Backs(given.Device, given.AuthTime):
		return "a device that may have given the approval was removed"
	}
	return ""
}
