package sqlite

import (
	"context"
	"errors"
	"strings"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// setAside renames every table of format 1 that a change begins with, so each
// change of a node that is still running fails.
const setAside = `
DROP INDEX approvals_by_user;
DROP INDEX approvals_by_keep;
DROP TABLE user_keys;
DROP TABLE probe;
ALTER TABLE approvals RENAME TO format1_approvals;
ALTER TABLE notes RENAME TO format1_notes;
ALTER TABLE jobs RENAME TO format1_jobs;
ALTER TABLE users RENAME TO format1_users;
ALTER TABLE outbox RENAME TO events;
ALTER TABLE outbox_trimmed RENAME TO events_trimmed`

func (c *conn) keyCheck(table string) (note []byte, err error) {
	err = c.query(`SELECT value FROM `+table+` WHERE user = ? AND name = ?`, func(r row) { note = r.blob(0) }, text(store.Tenant), text(store.KeyCheck))
	return note, err
}

func mayUpgrade(c *conn, ask store.MayUpgrade) error {
	if ask == nil {
		return backend.ErrFormat1
	}
	note, err := c.keyCheck("notes")
	if err == nil {
		return ask(note)
	}
	// Another process may have just upgraded the store.
	if version, _ := checkFormat(c); version == store.Format {
		return nil
	}
	return err
}

func (d *db) hasSetAside(ctx context.Context) (has bool, err error) {
	err = d.query(ctx, `SELECT 1 FROM sqlite_schema WHERE name = 'format1_notes'`, func(row) { has = true })
	return has, err
}

func (d *db) KeyCheck(ctx context.Context) (note []byte, err error) {
	if has, err := d.hasSetAside(ctx); !has {
		return nil, err
	}
	err = d.read(ctx, func(c *conn) (err error) {
		note, err = c.keyCheck("format1_notes")
		return err
	})
	return note, err
}

// A batch ends at whichever of these it reaches first.
const (
	drainRows  = 5000
	drainBytes = 8 << 20
)

// oldTable says how to read a table of format 1 in the order of its key.
type oldTable struct {
	name, key, columns string
	// take adds a row to a batch, and returns the row's key and size.
	take func(*store.Batch, row) (key []arg, size int, err error)
}

var oldTables = []oldTable{
	{"format1_approvals", "id", `user, id, '', keep, value, false`, func(b *store.Batch, r row) ([]arg, int, error) {
		record := r.record()
		b.Records = append(b.Records, record)
		return []arg{text(record.Approval)}, len(record.Value), nil
	}},
	{"format1_notes", "user, name", `user, '', name, keep, value, false`, func(b *store.Batch, r row) ([]arg, int, error) {
		record := r.record()
		b.Records = append(b.Records, record)
		return []arg{text(record.User), text(record.Note)}, len(record.Value), nil
	}},
	{"format1_users", "rowid", `rowid, id, keys, value`, func(b *store.Batch, r row) ([]arg, int, error) {
		keys, err := backend.Unpack(r.text(2))
		entry := store.Entry{ID: r.text(1), Keys: keys, Value: r.blob(3)}
		b.Entries = append(b.Entries, entry)
		return []arg{integer(r.integer(0))}, len(entry.Value), err
	}},
	{"format1_jobs", jobKey, jobKey, func(b *store.Batch, r row) ([]arg, int, error) {
		job := store.Job{Queue: r.text(0), Due: r.integer(1), Subject: r.text(2), Detail: r.text(3), Shard: store.Shard(r.integer(4))}
		b.Jobs = append(b.Jobs, job)
		return []arg{text(job.Queue), integer(job.Due), text(job.Subject), text(job.Detail), integer(job.Shard)}, 0, nil
	}},
}

const jobKey = "queue, due, subject, detail, shard"

func (d *db) Drain(ctx context.Context, keep func(store.Batch) error) error {
	has, err := d.hasSetAside(ctx)
	for _, table := range oldTables {
		for more := has; more && err == nil; {
			more, err = d.drainBatch(ctx, table, keep)
		}
	}
	return err
}

func (d *db) drainBatch(ctx context.Context, table oldTable, keep func(store.Batch) error) (more bool, err error) {
	var batch store.Batch
	var last []arg
	err = d.read(ctx, func(c *conn) (damaged error) {
		total := 0
		err := c.queryWhile(`SELECT `+table.columns+` FROM `+table.name+` ORDER BY `+table.key+` LIMIT ?`, func(r row) bool {
			var size int
			last, size, damaged = table.take(&batch, r)
			total += size
			return damaged == nil && total < drainBytes
		}, integer(drainRows))
		return errors.Join(err, damaged)
	})
	if err != nil || last == nil {
		return false, err
	}
	if err := keep(batch); err != nil {
		return false, err
	}
	return true, d.write(ctx, func(c *conn) error {
		return c.exec(`DELETE FROM `+table.name+` WHERE (`+table.key+`) <= (?`+strings.Repeat(", ?", len(last)-1)+`)`, last...)
	})
}

// scrubFormat1 rewrites the file once, because format 1 left what it had deleted
// in free pages. The tables that were set aside then go.
func (d *db) scrubFormat1(ctx context.Context) error {
	if has, err := d.hasSetAside(ctx); !has {
		return err
	}
	err := d.writer.alone(ctx, func(c *conn) error {
		// The copy that VACUUM makes must not be in memory.
		err := whileBusy(func() error { return c.script(`PRAGMA temp_store = FILE; VACUUM`) })
		return errors.Join(err, c.script(`PRAGMA temp_store = MEMORY`))
	})
	if err != nil {
		return err
	}
	return d.write(ctx, func(c *conn) (err error) {
		for _, table := range oldTables {
			err = errors.Join(err, c.script(`DROP TABLE IF EXISTS `+table.name))
		}
		return err
	})
}
