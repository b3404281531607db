package records

import (
	"errors"
	"testing"
	"time"
)

var sampleNote = Define[bool]("sample-note", NotBackedUp, Erased)

func TestOnlyCommitAndFailKeepsWhatAFailingChangeWrote(t *testing.T) {
	db, _ := open(t)
	cause := errors.New("sample")
	for user, returned := range map[string]error{"undone": cause, "kept": CommitAndFail(cause)} {
		err := db.Change(t.Context(), user, func(c *Change) error {
			sampleNote.Put(c, new(true), time.Time{})
			return returned
		})
		if !errors.Is(err, cause) {
			t.Errorf("%s: the change returned %v", user, err)
		}
		if kept, err := sampleNote.Read(t.Context(), db, user); err != nil || *kept != (user == "kept") {
			t.Errorf("%s: the note is there: %v (%v)", user, *kept, err)
		}
	}
}
