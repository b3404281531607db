package tenant

import (
	"context"
)

func (t *Tenant) mountAPI(context.Context) error { return nil }
