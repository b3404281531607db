package store

import "context"

// KeyCheck names the note of [Tenant] by which a store of format 1 knows its master key.
const KeyCheck = "master_key_check"

// MayUpgrade is asked before a store of format 1 is touched, and is given its
// [KeyCheck] note, if it has one. Unless it returns nil, the store stays as it is.
type MayUpgrade func(keyCheck []byte) error

// Upgradable is a back end that had format 1. Opening such a store shuts out
// the nodes of the earlier release, and sets its records, users and jobs aside.
// The outbox, the log and the replays stay where they are.
type Upgradable interface {
	// KeyCheck returns that note from what was set aside, or nil.
	KeyCheck(ctx context.Context) ([]byte, error)
	// Drain passes all that was set aside to keep, a batch at a time, and removes
	// each batch once keep has returned nil. After a crash, a batch can come again.
	// [Store.Scrub] must follow, and must not come before.
	Drain(ctx context.Context, keep func(Batch) error) error
}

// Batch is a part of a store's contents. In format 1, an approval is all in its Value.
type Batch struct {
	Records []Record
	Entries []Entry
	Jobs    []Job
}
