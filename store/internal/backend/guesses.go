package backend

import "sync"

// Guesses are the records that this node saw last. They spare a change its
// reads, and decide nothing, since the commit checks each one. A key that is not
// here is guessed to be missing. The zero value is ready.
type Guesses[T any] struct {
	mu sync.Mutex
	// When fresh is full it becomes old, and what was old is forgotten.
	fresh, old map[string]T
	size       int
}

const guessBytes = 4 << 20

// Get returns the zero T for a key that is not here.
func (g *Guesses[T]) Get(key string) T {
	g.mu.Lock()
	defer g.mu.Unlock()
	if record, ok := g.fresh[key]; ok {
		return record
	}
	return g.old[key]
}

// Set takes in a record of the given size, which is 0 for one that is missing.
func (g *Guesses[T]) Set(key string, record T, size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if size == 0 {
		delete(g.fresh, key)
		delete(g.old, key)
		return
	}
	if _, known := g.fresh[key]; !known {
		if g.size += len(key) + size; g.fresh == nil || g.size > guessBytes {
			g.fresh, g.old, g.size = map[string]T{}, g.fresh, 0
		}
	}
	g.fresh[key] = record
}
