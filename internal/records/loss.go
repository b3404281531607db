package records

import (
	"strings"

	"github.com/argseal/argseal/store"
)

// harmless holds the kinds that [Note.Harmless] has marked.
var harmless = map[string]bool{}

// Harmless marks a kind that is not backed up although it allows nothing, such
// as a message that waits to be sent. Call it where the kind is defined.
func (n Note[T]) Harmless() Note[T] {
	harmless[n.name] = true
	return n
}

// SurvivesLoss reports whether a stored note is kept when the store may have
// lost writes. One that allows something once is not, since it may have been used.
func SurvivesLoss(note store.Record) bool {
	name, _, _ := strings.Cut(note.Note, "/")
	kind := kindOf(note)
	return kind.backup == BackedUp || kind.erasure == Impersonal || harmless[name]
}
