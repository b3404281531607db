package tenant

import (
	"context"
)

// PeopleParts are what other areas and commands use of this one.
type PeopleParts struct{}

func (t *Tenant) openPeople() {}

func (t *Tenant) mountPeople(context.Context) error { return nil }
