package audit

import (
	"context"
	"errors"
	"io"

	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// Snapshot is the log as it stood at one moment.
type Snapshot struct {
	Size int64
	// Head makes a log of its segments in a store whose outbox is new.
	Head []byte
}

// Snapshot seals, and returns where the log then stands.
func (l *Log) Snapshot(ctx context.Context) (*Snapshot, error) {
	t, err := l.seal(ctx)
	if err != nil {
		return nil, err
	}
	t.Cursor = store.Cursor{}
	head, err := l.encodeTip(t)
	return &Snapshot{t.Size, head}, err
}

// Segments visits the segments from from up to to, wherever they are kept.
func (l *Log) Segments(ctx context.Context, from, to int64, out io.Writer, visit func(store.Segment) error) error {
	return l.walk(ctx, from, to, progress.Start(out, "Copying the log", to-from), func(segment store.Segment) error {
		if segment.First < from || segment.End() > to {
			// It was merged during the copy.
			whole := l.open(segment)
			if whole.damaged {
				return damaged(segment.First, "begins a segment that was changed")
			}
			whole.tree.complete(whole.events)
			segment = l.pack(between(whole.events, from, to), whole.tree)
		}
		from = segment.End()
		return visit(segment)
	})
}

// Load appends the next segment of a copy. Until it has been given a snapshot's
// Head with that snapshot's last segment, the log reads as damaged. A copy in
// format 1 is converted on the way.
func (l *Log) Load(ctx context.Context, segment store.Segment, head []byte) error {
	if isFormat1(segment) {
		segment = l.converted([]opened{l.openFormat1(segment)}).New
	}
	switch added, err := l.segments.Append(ctx, l.withKeys(segment), l.convertedHead(head)); {
	case err != nil:
		return err
	case !added:
		return errors.New("something else is writing to this store's audit log")
	case l.parts.Config.Audit.ArchiveDir != "" && segment.First/archiveEvents != segment.End()/archiveEvents:
		return l.moveOut(ctx, segment.End())
	}
	return nil
}

// Empty reports whether neither the store nor the archive folder has any event.
func (l *Log) Empty(ctx context.Context) (bool, error) {
	head, err := l.segments.Head(ctx)
	if err != nil {
		return false, err
	}
	end, err := l.segments.End()
	return head.Size == 0 && end == 0, err
}

// Touched returns the approvals that have an event at from or later.
func (l *Log) Touched(ctx context.Context, from int64) ([]string, error) {
	t, err := l.tip(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	err = l.walk(ctx, from, t.Size, nil, func(segment store.Segment) error {
		// A damaged segment must not stop a restore.
		events, _ := l.eventsOf(segment)
		ids = append(ids, keysOf(between(events, from, t.Size))...)
		return nil
	})
	return distinct(ids), err
}
