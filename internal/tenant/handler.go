package tenant

import (
	"context"
	"net/http"
	"time"

	"github.com/argseal/argseal/internal/wire"
)

// Handler serves the tenant's routes under the path of its issuer.
func (t *Tenant) Handler() http.Handler {
	return http.StripPrefix(t.Config.Prefix(), t.mux)
}

func (t *Tenant) mountHealth() {
	t.mux.Handle("GET /healthz", wire.Handler(func(w http.ResponseWriter, _ *http.Request) error {
		return wire.JSON(w, http.StatusOK, health{"ok"})
	}).Serve(t.Log))
	t.mux.Handle("GET /readyz", wire.Handler(func(w http.ResponseWriter, r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if err := t.Store.Ping(ctx); err != nil {
			return err
		}
		return wire.JSON(w, http.StatusOK, health{"ready"})
	}).Serve(t.Log))
}

type health struct {
	Status string `json:"status"`
}
