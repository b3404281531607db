package audit

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// Erased is the event that accounts for an erasure. It lists positions, names
// no user, and is itself never erased.
const Erased event.Type = "audit.erased"

// eraseBytes bounds the events that are rewritten in one step.
const eraseBytes = 16 << 20

// Erasure says which events lose their bodies: those that have User as their
// user or their approver, or else all those from before Before. An event that
// only names User loses its names.
type Erasure struct {
	User   string
	Before time.Time
	// Actor is as in an event.
	Actor string
	// DryRun only counts.
	DryRun bool
}

func (e *Erasure) reason() string {
	if e.User != "" {
		return "one user's personal data"
	}
	return "events from before " + e.Before.UTC().Format(time.RFC3339)
}

// Erase removes bodies, leaves a log that still verifies, and returns how many
// it removed. A user's approvals and notes go too. If it is interrupted, running
// it again finishes the work.
func (l *Log) Erase(ctx context.Context, erasure Erasure, out io.Writer) (count int64, err error) {
	if (erasure.User == "") == erasure.Before.IsZero() {
		return 0, errors.New("an erasure names either a user or a time")
	}
	if erasure.User != "" && !erasure.DryRun {
		if err := l.parts.Service.Forget(ctx, erasure.User, erasure.Actor); err != nil {
			return 0, err
		}
	}
	err = l.awaiting(ctx, rewriting, func(ctx context.Context) error {
		t, err := l.seal(ctx)
		if err == nil {
			count, err = l.rewrite(ctx, &eraser{Erasure: erasure}, 0, t.Size, progress.Start(out, "Erasing", t.Size))
		}
		return err
	})
	if err != nil || erasure.DryRun {
		return count, err
	}
	return count, l.parts.Store.Scrub(ctx)
}

// eraser gathers rewritten segments, which are stored a batch at a time.
type eraser struct {
	Erasure
	// pruneTo, if set, has every event before that position pruned instead.
	pruneTo int64

	rewrites []store.Rewrite
	// indexes are the events that lose everything, and unnamed those that lose their names.
	indexes, unnamed []int64
	size             int
	count            int64
}

func (l *Log) rewrite(ctx context.Context, e *eraser, from, to int64, bar *progress.Bar) (int64, error) {
	err := l.walk(ctx, from, to, bar, func(segment store.Segment) error {
		events, err := l.eventsOf(segment)
		if err != nil {
			return err
		}
		segment.Keys = keysOf(events)
		before, size := e.pending(), sizeOf(events)
		if e.pruneTo > 0 {
			events = e.prune(events)
		} else {
			e.erase(events)
		}
		if e.pending() > before {
			e.rewrites, e.size = append(e.rewrites, store.Rewrite{Old: []store.Segment{segment}, New: l.withEvents(segment, events)}), e.size+size
		}
		if e.size < eraseBytes {
			return nil
		}
		return l.flush(ctx, e)
	})
	if err == nil {
		err = l.flush(ctx, e)
	}
	return e.count, err
}

func (e *eraser) erase(events []Event) {
	match := Query{User: e.User, Until: e.Before}.matcher()
	for i := range events {
		found := &events[i]
		if found.Erased || found.Type == Erased || !match(found) {
			continue
		}
		if e.User == "" || found.belongsTo(e.User) {
			found.erase()
			e.indexes = append(e.indexes, found.Index)
		} else {
			found.names.erase()
			e.unnamed = append(e.unnamed, found.Index)
		}
	}
}

func (e *Event) belongsTo(id string) bool {
	s := e.summary()
	return s.User == id || s.Approver == id
}

func (e *eraser) pending() int { return len(e.indexes) + len(e.unnamed) }

// flush seals the account before it removes anything, so that the log verifies
// at every moment.
func (l *Log) flush(ctx context.Context, e *eraser) error {
	if e.pending() > 0 && !e.DryRun {
		account := event.Body{Actor: e.Actor, Reason: e.reason(), Details: map[string]string{"events": ranges(e.indexes)}}
		if len(e.unnamed) > 0 {
			account.Details["names"] = ranges(e.unnamed)
		}
		if err := l.parts.Records.Record(ctx, store.Tenant, Erased, account); err != nil {
			return err
		}
		if _, err := l.seal(ctx); err != nil {
			return err
		}
		if err := l.segments.Replace(ctx, e.rewrites...); err != nil {
			return err
		}
	}
	e.count += int64(e.pending())
	e.rewrites, e.indexes, e.unnamed, e.size = nil, nil, nil, 0
	return nil
}
