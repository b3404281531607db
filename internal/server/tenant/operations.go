package tenant

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/argseal/argseal/internal/approval/event"
)

// Meter counts one tenant's work. It outlives a reload.
type Meter interface {
	// Event counts a committed event. entry is the key under tools that its
	// call falls under, or "" if there is none.
	Event(kind event.Type, body *event.Body, entry string)
	// Measure counts the requests that mux serves.
	Measure(mux *http.ServeMux) http.Handler
}

func (t *Tenant) openOperations() {
	if t.options.Meter != nil || t.Log.Enabled(context.Background(), slog.LevelDebug) {
		t.observer = t.observe
	}
}

func (t *Tenant) observe(kind event.Type, body *event.Body) {
	t.Log.Debug("event", "type", kind, "approval_id", body.Approval, "client", body.Client)
	if t.options.Meter == nil {
		return
	}
	var name string
	if body.Tool != "" {
		if entry := t.Policy.Lookup(body.Tool); entry != nil {
			name = entry.Name
		}
	}
	t.options.Meter.Event(kind, body, name)
}

// mountOperations comes last, and puts the meter in front of every route.
func (t *Tenant) mountOperations(context.Context) error {
	if t.options.Meter != nil {
		measured := t.options.Meter.Measure(t.mux)
		t.mux = http.NewServeMux()
		t.mux.Handle("/", measured)
	}
	return nil
}
