package tenant

import (
	"context"
	"github.com/argseal/argseal/internal/config"
)

// PagesParts are what other areas and commands use of this one.
type PagesParts struct{}

func (t *Tenant) preparePages(*config.Faults) {}

func (t *Tenant) mountPages(context.Context) error { return nil }
