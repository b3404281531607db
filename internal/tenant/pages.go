package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/web"
)

// PagesParts are what other areas and commands use of this one.
type PagesParts struct{}

func (t *Tenant) preparePages(*config.Faults) {}

func (t *Tenant) mountPages(context.Context) error {
	(&web.Pages{Service: t.Service, Log: t.Log}).Mount(t.mux)
	return nil
}
