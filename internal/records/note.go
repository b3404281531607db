package records

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// Note names a small record of type T that each user may have. A note that is
// not there reads as the zero T. [Define] makes one.
type Note[T any] struct{ name string }

// Profile is every user's devices and preferences.
var Profile = Define[person.Profile]("profile", BackedUp, Erased)

// For returns one among many notes of this kind.
func (n Note[T]) For(key string) Note[T] { return Note[T]{n.name + "/" + key} }

// String returns the name under which the note is stored.
func (n Note[T]) String() string { return n.name }

// Get reads the note of the change's user.
func (n Note[T]) Get(c *Change) (*T, error) { return n.read(c.tx, c.user) }

// Put writes the note of the change's user: until keep, or for good if keep is zero.
func (n Note[T]) Put(c *Change, value *T, keep time.Time) {
	c.tx.PutNote(c.user, n.name, Encode(c, value), keep)
}

// Delete removes the note of the change's user.
func (n Note[T]) Delete(c *Change) { c.tx.DeleteNote(c.user, n.name) }

// Read reads a user's note outside any change.
func (n Note[T]) Read(ctx context.Context, db *DB, user string) (value *T, err error) {
	err = db.store.View(ctx, store.ShardOf(user), func(r store.Reader) error {
		value, err = n.read(r, user)
		return err
	})
	return value, err
}

func (n Note[T]) read(r store.Reader, user string) (*T, error) {
	data, err := r.Note(user, n.name)
	if err != nil {
		return nil, err
	}
	return codec.Decode[T](data)
}
