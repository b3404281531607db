package audit

import (
	"context"

	"github.com/argseal/argseal/store"
)

// One turn of each worker, and the segment format, for the tests outside the package.

func (l *Log) ArchiveOnce(ctx context.Context) error { return l.archive(ctx) }

func (l *Log) RetainOnce(ctx context.Context) error { return l.applyRetention(ctx) }

func (l *Log) WriteFileOnly(ctx context.Context, from, to int64) error {
	return l.writeFile(ctx, from, to)
}

func (e *Event) Blank() { e.erase() }

// Edited returns a segment with its events changed, as someone who knows the format would.
func Edited(segment store.Segment, edit func([]Event) []Event) store.Segment {
	events, _ := eventsOf(segment)
	segment.Events = []byte{format}
	for _, e := range edit(events) {
		segment.Events = appendEvent(segment.Events, &e)
	}
	return segment
}

func (e *Event) Unname() { e.names.erase() }
