package client

import (
	"crypto/rand"
	"sync"
)

// batches gives one id to the calls of a user and tool that are being sent at
// the same time. None of them can be a correction of another, whose answer has
// not come yet.
type batches struct {
	mu   sync.Mutex
	open map[batchKey]batch
}

type batchKey struct{ user, tool string }

type batch struct {
	id    string
	calls int
}

// join returns the batch's id. Call leave once the server has answered.
func (b *batches) join(key batchKey) (id string, leave func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = map[batchKey]batch{}
	}
	joined, open := b.open[key]
	if !open {
		joined.id = rand.Text()[:12]
	}
	b.open[key] = batch{joined.id, joined.calls + 1}
	return joined.id, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if calls := b.open[key].calls; calls > 1 {
			b.open[key] = batch{joined.id, calls - 1}
		} else {
			delete(b.open, key)
		}
	}
}
