package devices

import "github.com/argseal/argseal/internal/records"

// RevokeInvitation ends the invitation of the change's user, so that a removed
// user's link cannot enrol a key for a later user with the same id.
func (r *Registry) RevokeInvitation(c *records.Change) { r.invitations.Delete(c) }
