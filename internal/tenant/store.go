package tenant

import (
	"context"
	"errors"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/store"
)

// OpenStore opens the store that the config names.
func OpenStore(context.Context, *config.Config, Options) (store.Store, error) {
	return nil, errors.New("no store back end is built in")
}
