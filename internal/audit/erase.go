package audit

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// Erased is the event that accounts for an erasure. It lists positions, names
// no user, and is itself never erased.
const Erased event.Type = "audit.erased"

const (
	// eraseBytes bounds the segments that are rewritten in one step.
	eraseBytes = 16 << 20
)

// retained marks where the retention period has been applied up to.
var retained = records.Define[int64]("audit/retained", records.BackedUp, records.Impersonal)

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
			count, err = l.erase(ctx, erasure, 0, t.Size, progress.Start(out, "Erasing", t.Size))
		}
		return err
	})
	return count, err
}

// eraser gathers rewritten segments, and stores them a batch at a time.
type eraser struct {
	Erasure
	log      *Log
	match    func(*Event) bool
	segments []store.Segment
	// indexes are the events that lose everything, and unnamed those that lose their names.
	indexes, unnamed []int64
	size             int
	count            int64
}

func (l *Log) erase(ctx context.Context, erasure Erasure, from, to int64, bar *progress.Bar) (int64, error) {
	e := &eraser{Erasure: erasure, log: l, match: Query{User: erasure.User, Until: erasure.Before}.matcher()}
	err := l.walk(ctx, from, to, bar, func(segment store.Segment) error {
		if err := e.rewrite(segment); err != nil || e.size < eraseBytes {
			return err
		}
		return e.flush(ctx)
	})
	if err == nil {
		err = e.flush(ctx)
	}
	return e.count, err
}

func (e *eraser) rewrite(segment store.Segment) error {
	events, err := eventsOf(segment)
	before := e.pending()
	for i := range events {
		found := &events[i]
		if found.Erased || found.Type == Erased || !e.match(found) {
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
	if err != nil || e.pending() == before {
		return err
	}
	segment.Events = nil
	for i := range events {
		segment.Events = appendEvent(segment.Events, &events[i])
	}
	e.segments, e.size = append(e.segments, segment), e.size+len(segment.Events)+len(segment.Tree)
	return nil
}

func (e *Event) belongsTo(id string) bool {
	s := e.summary()
	return s.User == id || s.Approver == id
}

func (e *eraser) pending() int { return len(e.indexes) + len(e.unnamed) }

// flush seals the account before it removes anything, so that the log verifies
// at every moment.
func (e *eraser) flush(ctx context.Context) error {
	if e.pending() > 0 && !e.DryRun {
		account := event.Body{Actor: e.Actor, Reason: e.reason(), Details: map[string]string{"events": ranges(e.indexes)}}
		if len(e.unnamed) > 0 {
			account.Details["names"] = ranges(e.unnamed)
		}
		if err := e.log.parts.Records.Record(ctx, store.Tenant, Erased, account); err != nil {
			return err
		}
		if _, err := e.log.seal(ctx); err != nil {
			return err
		}
		if err := e.log.segments.Replace(ctx, e.segments...); err != nil {
			return err
		}
	}
	e.count += int64(e.pending())
	e.segments, e.indexes, e.unnamed, e.size = nil, nil, nil, 0
	return nil
}

// RunRetention erases events as they pass the retention period, until ctx ends.
func (l *Log) RunRetention(ctx context.Context) {
	l.every(ctx, min(l.parts.Config.Audit.Retention/4, 10*time.Minute), "cannot erase events that are past audit.retention", l.applyRetention)
}

func (l *Log) applyRetention(ctx context.Context) error {
	now, err := l.parts.Records.Now(ctx)
	if err != nil {
		return err
	}
	from, err := retained.Read(ctx, l.parts.Records, store.Tenant)
	if err != nil {
		return err
	}
	t, err := l.tip(ctx)
	if err != nil {
		return err
	}
	erasure := Erasure{Before: now.Add(-l.parts.Config.Audit.Retention), Actor: "retention"}
	to, err := l.firstSince(ctx, t, erasure.Before)
	if err != nil || to <= *from {
		return err
	}
	return l.trying(ctx, rewriting, func(ctx context.Context) error {
		if _, err := l.erase(ctx, erasure, *from, to, nil); err != nil {
			return err
		}
		return l.setMark(ctx, retained, to)
	})
}
