package tenant

import (
	"context"
	"errors"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/sqlite"
)

// OpenStore opens the store that the config names.
func OpenStore(_ context.Context, cfg *config.Config, options Options) (store.Store, error) {
	if cfg.Redis != nil {
		return nil, errors.New("the Redis back end is not built in")
	}
	return sqlite.Open(string(cfg.DataDir), sqlite.Options{Issuer: cfg.Issuer, Clock: options.Clock, Log: options.Log})
}
