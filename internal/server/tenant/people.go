package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/directory"
	"github.com/argseal/argseal/internal/user/scim"
)

func (t *Tenant) openPeople() {
	t.Users = directory.New(t.Config, t.Store.Directory(), t.Log)
	t.parts.Users = t.Users
}

func (t *Tenant) mountPeople(ctx context.Context) error {
	// Devices is set by a later mount, before anything can be removed.
	t.People = directory.NewEditor(t.Users, t.Service, t.Records, func(c *records.Change) { t.Devices.RevokeInvitation(c) })
	if t.Config.SCIM != nil {
		scim.New(t.Config, t.People, t.Log).Mount(t.mux)
	}
	if err := t.People.Reindex(ctx); err != nil {
		return err
	}
	return t.Users.RefuseClashes(ctx)
}
