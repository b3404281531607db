package devices

import (
	"context"

	"github.com/argseal/argseal/internal/records"
)

// RemoveAll revokes a user's invitation, then removes every key as [Registry.Remove]
// does, and returns how many there were.
func (r *Registry) RemoveAll(ctx context.Context, user, actor string) (int, error) {
	err := r.parts.Records.Change(ctx, user, func(c *records.Change) error {
		r.invitations.Delete(c)
		return nil
	})
	if err != nil {
		return 0, err
	}
	keys, err := r.List(ctx, user)
	for i, key := range keys {
		if err := r.Remove(ctx, user, key.ID, actor); err != nil {
			return i, err
		}
	}
	return len(keys), err
}
