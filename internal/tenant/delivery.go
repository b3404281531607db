package tenant

import (
	"context"
	"github.com/argseal/argseal/internal/config"
)

// DeliveryParts are what other areas and commands use of this one.
type DeliveryParts struct{}

func (t *Tenant) prepareDelivery(*config.Faults) {}

func (t *Tenant) mountDelivery(context.Context) error { return nil }
