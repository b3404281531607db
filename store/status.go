package store

import (
	"context"
	"errors"
)

// ErrFull reports a write for which the store has no room.
var ErrFull = errors.New("the store is full")

// Status is what an operator should know about a store.
type Status struct {
	// Risk says why a restart or failover can lose acknowledged writes. It is
	// empty if the store is known to keep them.
	Risk string
	// Size is the bytes that the store takes, and Room how many more it can
	// take, or [UnknownRoom].
	Size, Room int64
	// Low is set well before the room runs out.
	Low bool
}

// UnknownRoom is the Room of a store whose server does not tell its limit.
const UnknownRoom = -1

type rescueKey struct{}

// Rescue marks work that must get through although the store is full, because
// it frees space or an operator has asked for it. Its writes may use the room
// that the store holds back from all others.
func Rescue(ctx context.Context) context.Context { return context.WithValue(ctx, rescueKey{}, true) }

// IsRescue reports whether ctx comes from [Rescue].
func IsRescue(ctx context.Context) bool { return ctx.Value(rescueKey{}) != nil }
