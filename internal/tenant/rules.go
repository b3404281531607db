package tenant

import (
	"cmp"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/locale"
)

// RulesParts are what other areas and commands use of this one.
type RulesParts struct {
	Catalogs *locale.Catalogs
}

func (t *Tenant) prepareRules(faults *config.Faults) {
	t.Catalogs = loadCatalogs(t.Config, faults)
}

func loadCatalogs(cfg *config.Config, faults *config.Faults) *locale.Catalogs {
	catalogs, found, err := locale.Load(string(cfg.LocalesDir))
	if err != nil {
		faults.Add(cfg.Pos.At("locales_dir"), "cannot be read (%v); name a folder of files such as fr.yaml", err)
	}
	for _, fault := range found {
		*faults = append(*faults, config.Fault(fault))
	}
	if catalogs, err = catalogs.WithDefault(cmp.Or(cfg.Locale, "en")); err != nil {
		faults.Add(cfg.Pos.At("locale"), "%v", err)
	}
	return catalogs
}
