package tenant

import (
	"context"
)

// OperationsParts are what other areas and commands use of this one.
type OperationsParts struct{}

// OperationsOptions are this area's share of [Options].
type OperationsOptions struct{}

func (t *Tenant) openOperations() {}

func (t *Tenant) mountOperations(context.Context) error { return nil }
