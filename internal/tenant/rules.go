package tenant

import (
	"github.com/argseal/argseal/internal/config"
)

// RulesParts are what other areas and commands use of this one.
type RulesParts struct{}

func (t *Tenant) prepareRules(*config.Faults) {}
