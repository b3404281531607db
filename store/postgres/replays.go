package postgres

import (
	"context"
	"time"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

type replays struct{ *db }

func (d *db) Replays() store.Replays { return replays{d} }

func (b *batch) firstUse(table, key string, ttl time.Duration, first *bool) {
	now := b.db.now()
	b.row(`INSERT INTO {}.`+table+` AS used VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET keep = $2 WHERE used.keep <= $3 RETURNING true`,
		[]any{raw(key), now.Add(ttl).UnixMilli(), now.UnixMilli()}, first)
}

func (r replays) Once(ctx context.Context, key string, ttl time.Duration) (first bool, err error) {
	err = r.write(ctx, tripLimit, func(b *batch) { b.firstUse("replays", key, ttl, &first) })
	return first && err == nil, err
}

func (r replays) Pace(ctx context.Context, key string, ttl time.Duration) (first bool, err error) {
	err = r.read(ctx, func(b *batch) {
		b.lossy = true
		b.firstUse("paces", key, ttl, &first)
	})
	return first && err == nil, err
}

const (
	sweepEvery = 30 * time.Second
	sweepStep  = 1000
)

func (d *db) sweepRegularly() {
	for backend.Sleep(d.life, sweepEvery) {
		if err := d.sweep(d.life); err != nil && d.life.Err() == nil {
			d.log.Warn("could not remove outlived records; they stay hidden until the next try", "error", err)
		}
	}
}

// sweep removes what has been outlived, and passes over rows that are in use.
func (d *db) sweep(ctx context.Context) error {
	for _, table := range []string{"records", "replays", "paces"} {
		for removed := sweepStep; removed == sweepStep; {
			err := d.read(ctx, func(b *batch) {
				b.lossy = true
				requests := ""
				if table == "records" {
					// In its turn, so that no change puts a state back beside a request that is going.
					b.exec(`SELECT ` + takeTurn)
					requests = `, requests AS (DELETE FROM {}.records WHERE key = ANY (ARRAY(SELECT overlay(key PLACING 'r' FROM 1) FROM gone WHERE ` + isState + `)))`
				}
				b.row(`WITH gone AS (DELETE FROM {}.`+table+` WHERE ctid = ANY (ARRAY(
						SELECT ctid FROM {}.`+table+` WHERE keep > 0 AND keep <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING key)`+requests+`
					SELECT count(*) FROM gone`, []any{d.now().UnixMilli(), sweepStep}, &removed)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
