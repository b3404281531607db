// Package records keeps typed data in the store: notes, leases, once-only
// marks, and the events and jobs that are committed with them. It knows no
// rule of an approval, so keys and sessions use it without the approval service.
package records

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records/jobs"
	"github.com/argseal/argseal/store"
)

// DB is one tenant's store, with the runner of its jobs.
type DB struct {
	store   store.Store
	jobs    *jobs.Runner
	observe Observer
}

// Observer is told of each event after its commit. It must not block.
type Observer func(event.Type, *event.Body)

// New returns the records in a store. observe may be nil.
func New(st store.Store, runner *jobs.Runner, observe Observer) *DB {
	return &DB{store: st, jobs: runner, observe: observe}
}

// Now returns the store's clock, which all nodes share.
func (db *DB) Now(ctx context.Context) (t time.Time, err error) {
	err = db.store.View(ctx, store.ShardOf(store.Tenant), func(r store.Reader) error {
		t = TimeOf(r)
		return nil
	})
	return t, err
}

// TimeOf returns a reader's time as records hold it: in UTC, to the millisecond.
func TimeOf(r store.Reader) time.Time { return r.Now().Truncate(time.Millisecond).UTC() }

// Once reports whether this is the first use of key within ttl, on any node.
func (db *DB) Once(ctx context.Context, key string, ttl time.Duration) (bool, error) {
	return db.store.Replays().Once(ctx, Fingerprint(key), ttl)
}

// Finish removes a job that leaves nothing else to record.
func (db *DB) Finish(ctx context.Context, job store.Job) error {
	return db.store.Update(ctx, job.Shard, func(tx store.Tx) error {
		tx.Finish(job)
		return nil
	})
}

// Record commits one event about a user, or about [store.Tenant].
func (db *DB) Record(ctx context.Context, user string, kind event.Type, body event.Body) error {
	return db.Change(ctx, user, func(c *Change) error {
		c.Record(kind, body)
		return nil
	})
}

// Fingerprint returns a short name for a list of strings.
func Fingerprint(parts ...string) string {
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}
