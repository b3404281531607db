package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/api"
)

func (t *Tenant) mountAPI(context.Context) error {
	(&api.Server{Config: t.Config, Service: t.Service, Auth: t.Auth, Mint: t.Mint}).Mount(t.mux, t.Log)
	return nil
}
