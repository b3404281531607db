package store

import (
	"context"
	"time"
)

// Entry is one stored user.
type Entry struct {
	ID    string
	Value []byte
	// Keys are what the entry can be found by. Entries may share a key.
	Keys []string
}

// Directory holds the users who are not in the config file. Writes are durable
// when they return.
type Directory interface {
	// Get returns the entries that exist among ids.
	Get(ctx context.Context, ids ...string) ([]Entry, error)
	// Find returns the entries that have any of the keys, each once.
	Find(ctx context.Context, keys ...string) ([]Entry, error)
	// FindSome returns up to limit of the entries that have the key, in no set
	// order. Its cost depends on limit, and not on how many entries have the key.
	FindSome(ctx context.Context, key string, limit int) ([]Entry, error)
	// Put adds or replaces entries, each one atomically with its keys.
	Put(ctx context.Context, entries ...Entry) error
	Delete(ctx context.Context, id string) error
	// List returns up to limit entries whose ids sort after the given one, in order.
	List(ctx context.Context, after string, limit int) ([]Entry, error)
	Count(ctx context.Context) (int, error)
}

// Replays remembers keys for a short time, across all nodes.
type Replays interface {
	// Once reports whether this is the first use of key within ttl. The use is
	// durable, so it guards one-time values.
	Once(ctx context.Context, key string, ttl time.Duration) (first bool, err error)
	// Pace is Once without durability, for spacing out polls: a restart may
	// forget the key.
	Pace(ctx context.Context, key string, ttl time.Duration) (first bool, err error)
}
