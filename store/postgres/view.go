package postgres

import (
	"context"
	"time"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// stored is a record's row. A missing record has a nil value.
type stored struct {
	keep  int64
	value []byte
}

// query returns the statement that reads the record's row, and its arguments.
func (k recordKey) query() (sql string, args []any) {
	if k.note == "" {
		return `SELECT keep, value FROM {}.approvals WHERE id = $1`, []any{raw(k.approval)}
	}
	return `SELECT keep, value FROM {}.notes WHERE owner = $1 AND name = $2`, []any{raw(k.owner), raw(k.note)}
}

func (b *batch) record(key recordKey, into *stored) {
	sql, args := key.query()
	b.row(sql, args, &into.keep, &into.value)
}

// reader implements [store.Reader] over any way of fetching a record.
type reader struct {
	shard store.Shard
	now   time.Time
	fetch func(recordKey) (stored, error)
}

func (r *reader) Now() time.Time { return r.now }

func (r *reader) Approval(id string) ([]byte, error) { return r.get(recordKey{approval: id}) }

func (r *reader) Note(user, name string) ([]byte, error) {
	if err := backend.CheckOwner(r.shard, user); err != nil {
		return nil, err
	}
	return r.get(recordKey{owner: user, note: name})
}

func (r *reader) get(key recordKey) ([]byte, error) {
	found, err := r.fetch(key)
	if err != nil {
		return nil, err
	}
	return backend.Live(found.value, found.keep, r.now), nil
}

func (d *db) View(ctx context.Context, shard store.Shard, read func(store.Reader) error) error {
	if err := backend.CheckShard(shard); err != nil {
		return err
	}
	return read(&reader{shard, d.now(), func(key recordKey) (found stored, err error) {
		err = d.read(ctx, func(b *batch) { b.record(key, &found) })
		return found, err
	}})
}

func (d *db) Recent(ctx context.Context, user, before string, limit int) (ids []string, err error) {
	sql, args := `SELECT id FROM {}.approvals WHERE owner = $1 ORDER BY id DESC LIMIT $2`, []any{raw(user), max(limit, 0)}
	if before != "" {
		sql, args = `SELECT id FROM {}.approvals WHERE owner = $1 AND id < $3 ORDER BY id DESC LIMIT $2`, append(args, raw(before))
	}
	var id []byte
	err = d.read(ctx, func(b *batch) { b.rows(sql, args, []any{&id}, func() { ids = append(ids, string(id)) }) })
	return ids, err
}

// Scan reads a page at a time, in the order of the keys, so a restart of the
// server cannot make it miss a record.
func (d *db) Scan(ctx context.Context, visit func(store.Record) error) error {
	err := d.scan(ctx, visit, `SELECT owner, id, ''::bytea, keep, value FROM {}.approvals WHERE id > $1 ORDER BY id LIMIT 128`,
		func(last store.Record) []any { return []any{raw(last.Approval)} })
	if err != nil {
		return err
	}
	return d.scan(ctx, visit, `SELECT owner, ''::bytea, name, keep, value FROM {}.notes WHERE (owner, name) > ($1, $2) ORDER BY owner, name LIMIT 128`,
		func(last store.Record) []any { return []any{raw(last.User), raw(last.Note)} })
}

func (d *db) scan(ctx context.Context, visit func(store.Record) error, sql string, after func(store.Record) []any) error {
	var last store.Record
	for {
		var page []store.Record
		var owner, id, name []byte
		var found stored
		err := d.read(ctx, func(b *batch) {
			b.rows(sql, after(last), []any{&owner, &id, &name, &found.keep, &found.value}, func() {
				page = append(page, store.Record{User: string(owner), Approval: string(id), Note: string(name), Keep: backend.Time(found.keep), Value: found.value})
			})
		})
		if err != nil || len(page) == 0 {
			return err
		}
		now := d.now()
		for _, last = range page {
			if backend.Missed(last.Keep, now) {
				continue
			}
			if err := visit(last); err != nil {
				return err
			}
		}
	}
}
