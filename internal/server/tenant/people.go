package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/user/directory"
	"github.com/argseal/argseal/internal/user/scim"
)

func (t *Tenant) openPeople() {
	t.Users = directory.New(t.Config, t.Store.Directory(), t.Log)
	t.parts.Users = t.Users
}

func (t *Tenant) mountPeople(ctx context.Context) error {
	t.People = directory.NewEditor(t.Users, t.Service, t.Store, t.Records)
	if t.Config.SCIM != nil {
		scim.New(t.Config, t.People, t.Log).Mount(t.mux)
	}
	return t.People.Start(ctx)
}
