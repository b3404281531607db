package tenant

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/store"
)

// recoverStore ends whatever was open, if the store may have lost writes.
func recoverStore(ctx context.Context, cfg *config.Config, options Options, st store.Store) error {
	return st.Recover(ctx, func(lost store.Store) (err error) {
		t := newTenant(cfg, options)
		t.Store = lost
		if t.Master, err = openMasterKey(ctx, cfg, lost, t.Log); err != nil {
			return err
		}
		t.openService()
		ended, err := t.backupParts().Recover(ctx)
		if err == nil {
			t.Log.Warn("the store may have lost writes in a restart or failover, so every open approval and invitation was ended; repeat any recent change to users, devices or keys", "approvals", ended)
		}
		return err
	})
}

// watchStore notices a restart or a failover of the store, also on an idle node.
func (t *Tenant) watchStore(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for reported := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// An outage is reported by the requests that meet it.
		if err := recoverStore(ctx, t.Config, t.options, t.Store); errors.Is(err, store.ErrGone) && !reported {
			t.Log.Error("this node serves nothing until the store is back", "error", err)
			reported = true
		}
	}
}
