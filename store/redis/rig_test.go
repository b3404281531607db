package redis

import (
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/store"
)

const user = "u1"

func open(t *testing.T, options Options) *db {
	t.Helper()
	opened, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { _ = opened.Close() })
	return opened.(*db)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func change(t *testing.T, d *db, fill func(store.Tx) error) error {
	return d.Update(t.Context(), store.ShardOf(user), fill)
}

// add appends text to the user's note, with an event, so a second run would show.
func add(t *testing.T, d *db, text string) error {
	return change(t, d, func(tx store.Tx) error {
		old, err := tx.Note(user, "note")
		tx.PutNote(user, "note", []byte(string(old)+text), time.Time{})
		tx.Append(store.Event{Time: tx.Now(), Type: text})
		return err
	})
}

func readNote(t *testing.T, d *db) (text string, err error) {
	err = d.View(t.Context(), store.ShardOf(user), func(r store.Reader) error {
		value, err := r.Note(user, "note")
		text = string(value)
		return err
	})
	return text, err
}

func wantNote(t *testing.T, d *db, want string) {
	t.Helper()
	got, err := readNote(t, d)
	must(t, err)
	equal(t, "the note", got, want)
}

func eventTypes(t *testing.T, d *db) (types string) {
	t.Helper()
	events, err := d.Outbox().Read(t.Context(), store.Cursor{}, 100)
	must(t, err)
	for _, e := range events {
		types += e.Type
	}
	return types
}

func awaitService(t *testing.T, d *db) {
	t.Helper()
	testbed.Eventually(t, "the store to take writes", func() bool { return d.Ping(t.Context()) == nil })
}
