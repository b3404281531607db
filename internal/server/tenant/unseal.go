package tenant

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/audit/backup"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/sealed"
)

var errKeysGone = errors.New("the store has data, but the keys that it was sealed with have been removed from it; restore a backup into an empty store")

// unseal returns a back end as its keys show it. It gives a new store its keys,
// and finishes the upgrade of one that had format 1.
func unseal(ctx context.Context, cfg *config.Config, options Options, backend store.Store) (store.Store, error) {
	t := newTenant(cfg, options)
	envelope, err := sealed.ReadEnvelope(ctx, backend)
	if err == nil && envelope == nil {
		err = t.found(ctx, backend)
	}
	if err != nil {
		return nil, err
	}
	ring, err := openRing(ctx, cfg, backend)
	if err == nil {
		err = t.useRing(backend, ring)
	}
	if err != nil {
		return nil, err
	}
	upgrading, err := backup.IsUpgrading(ctx, t.Records)
	if earlier, upgradable := backend.(store.Upgradable); upgrading && upgradable {
		t.Log.Warn("upgrading the store from format 1; nothing is served until that is done, and it is safe to stop and start again")
		t.Audit = audit.New(audit.Parts{Config: cfg, Store: withOutboxOf{t.Store, backend}, Master: t.Master, Records: t.Records, Logger: t.Log})
		if err = t.backupParts().Upgrade(ctx, earlier, slog.NewLogLogger(t.Log.Handler(), slog.LevelWarn).Writer()); err != nil {
			return nil, fmt.Errorf("upgrade the store from format 1: %w; nothing is lost, and the next start goes on from here", err)
		}
	}
	return t.Store, err
}

// withOutboxOf shows the events that format 1 left waiting, which are not sealed.
type withOutboxOf struct {
	store.Store
	backend store.Store
}

func (s withOutboxOf) Outbox() store.Outbox { return s.backend.Outbox() }

// useRing sets up as much of a tenant as it takes to read and write records.
func (t *Tenant) useRing(backend store.Store, ring *masterkey.Ring) (err error) {
	if t.Store, err = sealed.Wrap(backend, ring); err != nil {
		return err
	}
	if t.Master, err = ring.TenantKey(); err == nil {
		t.openService()
	}
	return err
}

// found gives keys to a store that has none, unless another node is first.
func (t *Tenant) found(ctx context.Context, backend store.Store) (err error) {
	var keyCheck []byte
	if earlier, ok := backend.(store.Upgradable); ok {
		if keyCheck, err = earlier.KeyCheck(ctx); err != nil {
			return err
		}
	}
	ring := masterkey.NewRing()
	if keyCheck != nil {
		ring, err = upgradedRing(ctx, t.Config, backend, keyCheck)
	} else {
		err = t.checkNew(ctx, backend)
	}
	if err != nil {
		return err
	}
	master, err := ReadMasterKey(t.Config)
	if err == nil {
		err = t.useRing(backend, ring)
	}
	if err != nil {
		return err
	}
	return t.Records.Change(ctx, store.Tenant, func(c *records.Change) error {
		_, err := backup.Found(c, master, ring, keyCheck != nil)
		return err
	})
}

// checkNew refuses a store that has lost its keys. For a new embedded store, it
// generates the master key if there is none.
func (t *Tenant) checkNew(ctx context.Context, backend store.Store) error {
	empty, err := backup.IsEmpty(ctx, backend)
	if err != nil {
		return err
	}
	if !empty {
		// Another node may have just begun to use it.
		if envelope, err := sealed.ReadEnvelope(ctx, backend); err != nil || envelope != nil {
			return err
		}
		return errKeysGone
	}
	if _, err := ReadMasterKey(t.Config); !errors.Is(err, fs.ErrNotExist) || t.Config.DataDir == "" {
		return nil
	}
	if err := writeNewKey(string(t.Config.MasterKeyFile)); err != nil {
		return fmt.Errorf("write the master key: %w", err)
	}
	t.Log.Info("generated the master key; keep a copy apart from the store's backups", "file", t.Config.MasterKeyFile)
	return nil
}

// checkFormat1 returns the config's master key, if it is that of a store of format 1.
func checkFormat1(cfg *config.Config, keyCheck []byte) (*masterkey.Key, error) {
	master, err := ReadMasterKey(cfg)
	if err == nil {
		_, err = master.Open(store.KeyCheck, keyCheck)
	}
	return master, err
}

func upgradedRing(ctx context.Context, cfg *config.Config, backend store.Store, keyCheck []byte) (*masterkey.Ring, error) {
	master, err := checkFormat1(cfg, keyCheck)
	if err != nil {
		return nil, err
	}
	now, err := records.New(backend, nil, nil).Now(ctx)
	return masterkey.UpgradedRing(master, now), err
}
