package backup

import (
	"context"
	"io"
	"time"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/sealed"
)

// stage is how far a store's upgrade from format 1 has come.
type stage string

const (
	copying   stage = "copying"
	scrubbing stage = "scrubbing"
	upToDate  stage = "done"
)

var (
	// upgraded is sealed like any note. So nobody without the keys can have
	// records of their own taken for those of format 1, and sealed.
	upgraded  = records.Define[stage]("upgrade", records.NotBackedUp, records.Impersonal)
	upgrading = records.DefineLease("upgrading", 10*time.Second)
)

// Found stores a ring under a master key, unless the store has keys already. The
// change must be the tenant's, and on a store that is sealed with that ring.
func Found(c *records.Change, master *masterkey.Key, ring *masterkey.Ring, fromFormat1 bool) (first bool, err error) {
	envelope, err := sealed.EnvelopeIn(c.Tx())
	if err != nil || envelope != nil {
		return false, err
	}
	if envelope, err = envelope.With(master, ring); err != nil {
		return false, err
	}
	sealed.PutEnvelope(c.Tx(), envelope)
	next := upToDate
	if fromFormat1 {
		next = copying
	}
	upgraded.Put(c, &next, time.Time{})
	return true, nil
}

// IsUpgrading reports whether a store's upgrade has begun and not ended.
func IsUpgrading(ctx context.Context, db *records.DB) (bool, error) {
	reached, err := upgraded.Read(ctx, db, store.Tenant)
	return err == nil && (*reached == copying || *reached == scrubbing), err
}

// Upgrade moves what a back end has set aside into the sealed store, or waits
// while another process does. If it is killed, the next call goes on from there.
// Audit must read the back end's own outbox, whose events are not sealed.
func (p Parts) Upgrade(ctx context.Context, earlier store.Upgradable, out io.Writer) error {
	held, err := upgrading.Await(ctx, p.Records)
	if err != nil {
		return err
	}
	err = held.Do(ctx, func(ctx context.Context) error {
		return p.advance(ctx, copying, scrubbing, func() error {
			if err := p.upgradeRecords(ctx, earlier, out); err != nil {
				return err
			}
			return p.Audit.Migrate(ctx, out)
		})
	})
	if err != nil {
		return err
	}
	// This can hold up every write for longer than a lease lasts, and is safe to do twice.
	return p.advance(ctx, scrubbing, upToDate, func() error { return p.Store.Scrub(ctx) })
}

// advance does the work of one stage, if the store is in it.
func (p Parts) advance(ctx context.Context, from, to stage, work func() error) error {
	if reached, err := upgraded.Read(ctx, p.Records, store.Tenant); err != nil || *reached != from {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return p.Records.Change(ctx, store.Tenant, func(c *records.Change) error {
		reached, err := upgraded.Get(c)
		if err == nil && *reached == from {
			upgraded.Put(c, &to, time.Time{})
		}
		return err
	})
}

func (p Parts) upgradeRecords(ctx context.Context, earlier store.Upgradable, out io.Writer) error {
	bar := progress.Start(out, "Sealing records and users", 0)
	defer bar.Finish()
	return earlier.Drain(ctx, func(batch store.Batch) error {
		defer bar.Add(int64(len(batch.Records) + len(batch.Entries)))
		return fill(ctx, p.Store, batch)
	})
}
