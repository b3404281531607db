package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/argseal/argseal/store"
)

// currentHistory names the cluster, its timeline and this copy of the tables. It
// changes when a standby is promoted, and when a dump or a point in time is
// restored. Commits may be missing after any of those.
const currentHistory = `concat_ws(' ', (pg_control_system()).system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), store.tableoid)`

// unsafeSettings lists those with which a crash can lose a commit.
const unsafeSettings = `concat_ws(' and ', CASE WHEN current_setting('fsync') = 'off' THEN 'fsync' END,
	CASE WHEN current_setting('synchronous_commit') = 'off' THEN 'synchronous_commit' END,
	CASE WHEN current_setting('full_page_writes') = 'off' THEN 'full_page_writes' END)`

func errUnsafe(settings string) error {
	return fmt.Errorf("this Postgres can lose a commit, which could revive a spent token; turn %s on", settings)
}

// condition is how the store stands. Every exchange with the database reads it.
type condition struct {
	version int
	id      string
	// recorded is the history under which the store last served.
	recorded, history string
	unsafe            string
}

func (b *batch) condition() *condition {
	c := new(condition)
	var micros int64
	b.row(`SELECT version, id, history, `+currentHistory+`, `+unsafeSettings+`, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint FROM {}.store`,
		nil, &c.version, &c.id, &c.recorded, &c.history, &c.unsafe, &micros)
	b.then(func() { b.db.clock.Set(micros) })
	return c
}

// gate says in which condition a handle works.
type gate struct {
	// recovering is the history that a recovery is for, or "" for an ordinary handle.
	recovering string
}

var errRecovered = errors.New("the store was recovered by another node, or has failed over again")

func (d *db) errGone() error {
	return fmt.Errorf("%w: Postgres no longer has the data of schema %s. Stop every node, drop that schema if it exists, run `argseal restore` with your latest backup, and start the nodes again", store.ErrGone, d.schema)
}

func (d *db) checkIdentity(c *condition) error {
	switch {
	case c.id != d.id:
		return d.errGone()
	case c.version > len(migrations):
		return store.ErrNewerFormat
	}
	return nil
}

func (d *db) admit(c *condition, through gate) error {
	switch err := d.checkIdentity(c); {
	case err != nil:
		return err
	case through.recovering == "" && c.recorded != c.history:
		return store.ErrRecovering
	case through.recovering != "" && (c.recorded == c.history || c.history != through.recovering):
		return errRecovered
	}
	return nil
}

func (d *db) inspect(ctx context.Context) (*condition, error) {
	var c *condition
	if err := d.exchange(ctx, tripLimit, func(b *batch) { c = b.condition() }); err != nil {
		return nil, err
	}
	return c, d.checkIdentity(c)
}

func (d *db) Recover(ctx context.Context, repair func(store.Store) error) error {
	for {
		c, err := d.inspect(ctx)
		if err != nil || c.recorded == c.history {
			return err
		}
		lost := &db{d.shared, gate{recovering: c.history}}
		if err = repair(lost); err == nil {
			err = lost.write(ctx, tripLimit, func(b *batch) { b.exec(`UPDATE {}.store SET history = $1`, c.history) })
		}
		if !errors.Is(err, errRecovered) {
			return err
		}
	}
}
