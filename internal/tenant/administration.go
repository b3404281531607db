package tenant

import (
	"context"
)

// AdministrationParts are what other areas and commands use of this one.
type AdministrationParts struct{}

func (t *Tenant) mountAdministration(context.Context) error { return nil }
