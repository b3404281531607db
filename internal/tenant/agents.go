package tenant

import (
	"context"
)

// AgentsParts are what other areas and commands use of this one.
type AgentsParts struct{}

func (t *Tenant) mountAgents(context.Context) error { return nil }
