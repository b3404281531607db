package tenant

import (
	"context"

	"github.com/argseal/argseal/internal/voice"
)

// AgentsParts are what other areas and commands use of this one.
type AgentsParts struct{}

func (t *Tenant) mountAgents(context.Context) error {
	(&voice.Server{Config: t.Config, Service: t.Service, Policy: t.Policy, Log: t.Log}).Mount(t.mux, t.Jobs)
	return nil
}
