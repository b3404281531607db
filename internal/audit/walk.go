package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// readAhead is how many positions one read asks for.
const readAhead = 256

// Damage is a place where the stored log is not what was sealed.
type Damage struct {
	// Index is the first event that is affected.
	Index   int64
	Problem string
}

func (d *Damage) Error() string { return "the audit log is damaged: " + d.Problem }

func damaged(index int64, format string, args ...any) error {
	return &Damage{index, fmt.Sprintf("event %d ", index) + fmt.Sprintf(format, args...)}
}

// read returns the segments that hold the positions from from up to to, which
// must be in the log. A gap is damage.
func (l *Log) read(ctx context.Context, from, to int64, events bool) ([]store.Segment, error) {
	segments, err := l.segments.Read(ctx, from, to, events)
	if err != nil {
		return nil, err
	}
	next := from
	for i, segment := range segments {
		switch {
		case segment.First > next:
			return nil, damaged(next, "was removed, with all up to event %d", segment.First-1)
		case segment.First < 0 || segment.End() <= next || i > 0 && segment.First != next:
			return nil, damaged(next, "is stored in the wrong place")
		}
		next = segment.End()
	}
	if next < to {
		return nil, damaged(next, "was removed")
	}
	return segments, nil
}

// walk visits, in order, the segments that hold the positions from from up to to.
func (l *Log) walk(ctx context.Context, from, to int64, bar *progress.Bar, visit func(store.Segment) error) error {
	defer bar.Finish()
	for from < to {
		segments, err := l.read(ctx, from, min(from+readAhead, to), true)
		if err != nil {
			return err
		}
		for _, segment := range segments {
			if err := visit(segment); err != nil {
				return err
			}
			bar.Add(segment.End() - from)
			from = segment.End()
		}
	}
	return nil
}

// walkEvents is walk by events.
func (l *Log) walkEvents(ctx context.Context, from, to int64, bar *progress.Bar, visit func(*Event) error) error {
	return l.walk(ctx, from, to, bar, func(segment store.Segment) error {
		events, err := eventsOf(segment)
		for i := 0; i < len(events) && err == nil; i++ {
			if e := &events[i]; from <= e.Index && e.Index < to {
				err = visit(e)
			}
		}
		return err
	})
}

// firstSince returns a position before which every event is older than since.
func (l *Log) firstSince(ctx context.Context, t *tip, since time.Time) (int64, error) {
	if since.IsZero() {
		return 0, nil
	}
	low, high := int64(0), t.Size
	for low < high {
		segment, found, err := l.treeAt(ctx, low+(high-low)/2)
		switch {
		case err != nil:
			return 0, err
		case found.latest.Before(since):
			low = segment.End()
		default:
			high = segment.First
		}
	}
	return low, nil
}
