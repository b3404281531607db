package tenant

import (
	"context"
	"github.com/argseal/argseal/internal/config"
)

// OpenIDParts are what other areas and commands use of this one.
type OpenIDParts struct{}

// OpenIDOptions are this area's share of [Options].
type OpenIDOptions struct{}

func (t *Tenant) prepareOpenID(*config.Faults) {}

func (t *Tenant) mountOpenID(context.Context) error { return nil }
