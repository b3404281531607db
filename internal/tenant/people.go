package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/directory"
)

// PeopleParts are what other areas and commands use of this one.
type PeopleParts struct {
	Users *directory.Directory
}

func (t *Tenant) openPeople() {
	t.Users = directory.New(t.Config, "", t.Store.Directory())
	t.parts.Users = t.Users
}

func (t *Tenant) mountPeople(context.Context) error { return nil }
