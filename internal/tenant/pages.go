package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/devices"
	"github.com/argseal/argseal/internal/web"
)

// PagesParts are what other areas and commands use of this one.
type PagesParts struct {
	Devices *devices.Registry
}

func (t *Tenant) preparePages(*config.Faults) {}

func (t *Tenant) mountPages(context.Context) error {
	t.Devices = devices.New(devices.Parts{Config: t.Config, Service: t.Service, Master: t.Master, Realm: devices.Inbox, User: t.Users.ByID})
	(&web.Pages{Service: t.Service, Log: t.Log}).Mount(t.mux)
	return nil
}
