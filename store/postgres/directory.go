package postgres

import (
	"context"
	"errors"
	"slices"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

type directory struct{ *db }

func (d *db) Directory() store.Directory { return directory{d} }

func (d directory) Get(ctx context.Context, ids ...string) ([]store.Entry, error) {
	return d.entries(ctx, `WHERE id = ANY ($1) ORDER BY array_position($1, id)`, rawAll(ids))
}

func (d directory) Find(ctx context.Context, keys ...string) ([]store.Entry, error) {
	return d.entries(ctx, `WHERE id = ANY (ARRAY(SELECT id FROM {}.user_keys WHERE key = ANY ($1)))`, rawAll(keys))
}

func (d directory) FindSome(ctx context.Context, key string, limit int) ([]store.Entry, error) {
	return d.entries(ctx, `WHERE id = ANY (ARRAY(SELECT id FROM {}.user_keys WHERE key = $1 ORDER BY id LIMIT $2))`, raw(key), max(limit, 0))
}

func (d directory) List(ctx context.Context, after string, limit int) ([]store.Entry, error) {
	return d.entries(ctx, `WHERE id > $1 ORDER BY id LIMIT $2`, raw(after), max(limit, 0))
}

func (d directory) entries(ctx context.Context, where string, args ...any) (found []store.Entry, err error) {
	var id, packed, value []byte
	var damaged error
	err = d.read(ctx, func(b *batch) {
		b.rows(`SELECT id, keys, value FROM {}.users `+where, args, []any{&id, &packed, &value}, func() {
			keys, err := backend.Unpack(string(packed))
			found, damaged = append(found, store.Entry{ID: string(id), Keys: keys, Value: value}), errors.Join(damaged, err)
		})
	})
	return found, errors.Join(err, damaged)
}

func (d directory) Count(ctx context.Context) (count int, err error) {
	err = d.read(ctx, func(b *batch) { b.row(`SELECT count(*) FROM {}.users`, nil, &count) })
	return count, err
}

// lockDirectory makes writers take turns. Readers go on.
func (b *batch) lockDirectory() {
	b.exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "argseal directory "+string(b.db.schema))
}

func (d directory) Put(ctx context.Context, entries ...store.Entry) error {
	for part := range slices.Chunk(entries, 5000) {
		// Of two entries with one id, the later stands.
		part = slices.Clone(part)
		slices.Reverse(part)
		var ids, keyLists, values, keys, keyOwners [][]byte
		for _, e := range backend.Distinct(part) {
			ids, keyLists, values = append(ids, raw(e.ID)), append(keyLists, backend.Pack([]byte{}, e.Keys...)), append(values, backend.NotNil(e.Value))
			for _, key := range e.Keys {
				keys, keyOwners = append(keys, raw(key)), append(keyOwners, raw(e.ID))
			}
		}
		err := d.write(ctx, bulkLimit, func(b *batch) {
			b.lockDirectory()
			b.exec(`DELETE FROM {}.user_keys WHERE id = ANY ($1)`, ids)
			b.exec(`INSERT INTO {}.users SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])
				ON CONFLICT (id) DO UPDATE SET keys = excluded.keys, value = excluded.value`, ids, keyLists, values)
			b.exec(`INSERT INTO {}.user_keys SELECT * FROM unnest($1::bytea[], $2::bytea[]) ON CONFLICT DO NOTHING`, keys, keyOwners)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d directory) Delete(ctx context.Context, id string) error {
	return d.write(ctx, tripLimit, func(b *batch) {
		b.lockDirectory()
		b.exec(`DELETE FROM {}.user_keys WHERE id = $1`, raw(id))
		b.exec(`DELETE FROM {}.users WHERE id = $1`, raw(id))
	})
}
