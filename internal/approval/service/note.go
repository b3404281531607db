package service

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// Note is the name of a small record of type T that each user may have. A note
// that is not there reads as the zero T.
type Note[T any] string

// Profile is every user's devices and preferences.
const Profile Note[person.Profile] = "profile"

// For returns the name of one among many notes of this kind.
func (n Note[T]) For(key string) Note[T] { return n + "/" + Note[T](key) }

// Get reads the note of the change's user.
func (n Note[T]) Get(c *Change) (*T, error) { return n.read(c.tx, c.user) }

// Put writes the note of the change's user: until keep, or for good if keep is zero.
func (n Note[T]) Put(c *Change, value *T, keep time.Time) {
	c.tx.PutNote(c.user, string(n), encode(c, value), keep)
}

// Delete removes the note of the change's user.
func (n Note[T]) Delete(c *Change) { c.tx.DeleteNote(c.user, string(n)) }

// Read reads a user's note outside any change.
func (n Note[T]) Read(ctx context.Context, s *Service, user string) (value *T, err error) {
	err = s.parts.Store.View(ctx, store.ShardOf(user), func(r store.Reader) error {
		value, err = n.read(r, user)
		return err
	})
	return value, err
}

func (n Note[T]) read(r store.Reader, user string) (*T, error) {
	data, err := r.Note(user, string(n))
	if err != nil {
		return nil, err
	}
	return codec.Decode[T](data)
}

// Now returns the store's clock, which all nodes share.
func (s *Service) Now(ctx context.Context) (t time.Time, err error) {
	err = s.parts.Store.View(ctx, store.ShardOf(store.Tenant), func(r store.Reader) error {
		t = now(r)
		return nil
	})
	return t, err
}

// Once reports whether this is the first use of key within ttl, on any node.
func (s *Service) Once(ctx context.Context, key string, ttl time.Duration) (bool, error) {
	return s.parts.Store.Replays().Once(ctx, fingerprint(key), ttl)
}
