package tenant

import (
	"context"
)

// EvidenceParts are what other areas and commands use of this one.
type EvidenceParts struct{}

func (t *Tenant) mountEvidence(context.Context) error { return nil }
