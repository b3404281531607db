package directory

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// The events of the directory.
const (
	UserAdded     event.Type = "user.added"
	UserUpdated   event.Type = "user.updated"
	UserRemoved   event.Type = "user.removed"
	UsersImported event.Type = "users.imported"
)

// Editor changes the users in the store. A change and its event cannot share a
// commit, so the event and any notice come first: a crash may leave an event
// whose change is still to be retried, but never a silent change.
type Editor struct {
	*Directory
	service *service.Service
	records *records.DB
	// removing deletes what other packages keep of a user who is being removed.
	removing func(*records.Change)
	// turn lines up this process's changes before they compete for the lease.
	turn chan struct{}
}

// NewEditor returns the editor of d.
func NewEditor(d *Directory, s *service.Service, db *records.DB, removing func(*records.Change)) *Editor {
	return &Editor{Directory: d, service: s, records: db, removing: removing, turn: make(chan struct{}, 1)}
}

// Edit adds or changes one user of a source. change gets the user as they are,
// or nil, and returns them as they should be. No other edit runs meanwhile.
func (e *Editor) Edit(ctx context.Context, id string, source Source, actor string, change func(old *Record, now time.Time) (*Record, error)) (next *Record, err error) {
	err = e.exclusively(ctx, func(ctx context.Context, now time.Time) error {
		old, err := e.Kept(ctx, id)
		if err != nil {
			return err
		}
		if old != nil && old.Source != source {
			return clash(old)
		}
		if next, err = change(old, now); err != nil {
			return err
		}
		next.User.ID, next.Source = id, source
		if old == nil {
			err = e.records.Record(ctx, id, UserAdded, event.Body{Actor: actor, Details: map[string]string{"source": string(source)}})
		}
		if err != nil {
			return err
		}
		return e.write(ctx, actor, []edit{{old, next}})
	})
	return next, err
}

func clash(held *Record) error {
	return refusal.New(refusal.Conflict, "the user %q comes from %s, and a user has one source; change or remove them there", held.User.ID, held.Source.Origin())
}

// RefuseClashes returns an error if the file names a user whom the store holds.
func (d *Directory) RefuseClashes(ctx context.Context) error {
	for batch := range slices.Chunk(d.file, pageSize) {
		held, err := decodeEntries(d.stored.Get(ctx, idsOf(batch)...))
		if err != nil {
			return err
		}
		if len(held) > 0 {
			return refusal.New(refusal.Conflict,
				"the user %q is in the config file but already comes from %s, and a user has one source; take them out of the file (to move them there, then run `argseal users remove` and put them back)",
				held[0].User.ID, held[0].Source.Origin())
		}
	}
	return nil
}

func idsOf(records []*Record) []string {
	ids := make([]string, len(records))
	for i, record := range records {
		ids[i] = record.User.ID
	}
	return ids
}

// Remove deletes a stored user with their devices, and cancels what they have
// open. For an id that is not stored it still forgets the devices, which is how
// to finish with a user who has left the file or the lookup webhook.
// Unless only is empty, the user must be of that source.
func (e *Editor) Remove(ctx context.Context, id string, only Source, actor string) error {
	err := e.exclusively(ctx, func(ctx context.Context, _ time.Time) error {
		old, err := e.Kept(ctx, id)
		if err != nil {
			return err
		}
		if old != nil && (old.Source == File || only != "" && old.Source != only) {
			return clash(old)
		}
		// The devices go first, so that no crash leaves them to a later holder of the id.
		err = e.records.Change(ctx, id, func(c *records.Change) error {
			had, err := e.forget(c)
			if err != nil {
				return err
			}
			if old == nil && len(had.Devices)+len(had.Subscriptions) == 0 {
				return refusal.New(refusal.NotFound, "no stored user or device has the id %q; `argseal users list` shows the ids", id)
			}
			c.Record(UserRemoved, event.Body{Actor: actor, Details: map[string]string{"devices": strconv.Itoa(len(had.Devices))}})
			return nil
		})
		if err == nil {
			err = e.stored.Delete(ctx, id)
		}
		if err != nil {
			return err
		}
		// A device may have been enrolled between the two steps.
		return e.records.Change(ctx, id, func(c *records.Change) error {
			_, err := e.forget(c)
			return err
		})
	})
	if err != nil {
		return err
	}
	return e.service.CancelAll(ctx, id, actor, "the user was removed")
}

// forget empties a profile and returns what it held. An admin's disabling
// stays, so that a source cannot undo it by removing and adding the user.
func (e *Editor) forget(c *records.Change) (*person.Profile, error) {
	e.removing(c)
	had, err := records.Profile.Get(c)
	if err != nil {
		return nil, err
	}
	if had.Disabled {
		records.Profile.Put(c, &person.Profile{Disabled: true}, time.Time{})
	} else {
		records.Profile.Delete(c)
	}
	return had, nil
}

// Standing returns the user, disabled if their source or an admin says so.
func (e *Editor) Standing(ctx context.Context, record *Record) (person.User, error) {
	user := record.User
	profile, err := records.Profile.Read(ctx, e.records, user.ID)
	if err == nil && profile.Disabled {
		user.Disabled = true
	}
	return user, err
}
