package audit

import (
	"context"
	"errors"
	"time"

	"github.com/argseal/argseal/store"
)

const (
	// With an archive folder, the store holds about this many events at most.
	archiveEvents = 50_000
	// archiveBytes ends a file early, since an erasure rewrites it whole.
	archiveBytes = 64 << 20
)

var errFull = errors.New("the archive file is full")

// RunArchiver moves sealed events to the archive folder until ctx ends.
func (l *Log) RunArchiver(ctx context.Context) {
	if err := l.convertPutBack(ctx); err != nil && ctx.Err() == nil {
		l.parts.Logger.Error("cannot convert a file of an earlier release in audit.archive_dir", "error", err)
	}
	l.every(ctx, min(l.parts.Config.Audit.ArchiveAfter, 2*time.Second), "cannot move events to audit.archive_dir; they stay in the store", l.archive)
}

// archive empties the store's log once it is large, or its oldest event is old.
func (l *Log) archive(ctx context.Context) error {
	head, err := l.segments.Head(ctx)
	if err != nil || head.Base == head.Size {
		return err
	}
	if head.Size-head.Base < archiveEvents {
		_, oldest, err := l.treeAt(ctx, head.Base)
		if err != nil {
			return err
		}
		if now, err := l.parts.Records.Now(ctx); err != nil || now.Sub(time.UnixMilli(oldest.earliest)) < l.parts.Config.Audit.ArchiveAfter {
			return err
		}
	}
	return l.trying(ctx, rewriting, func(ctx context.Context) error { return l.moveOut(ctx, head.Size) })
}

func (l *Log) moveOut(ctx context.Context, to int64) error {
	for {
		head, err := l.segments.Head(ctx)
		if err != nil || head.Base >= to {
			return err
		}
		switch end, failed := l.segments.End(); {
		case failed != nil:
			return failed
		case end < head.Base:
			return errors.New("the folder lacks events that were moved out earlier; every node must share the one folder")
		case end > head.Base:
			err = l.dropArchived(ctx, head.Base, min(end, head.Size))
		default:
			if err = l.merge(ctx); err == nil {
				err = l.writeFile(ctx, head.Base, min(to, head.Base+2*archiveEvents))
			}
		}
		if err != nil {
			return err
		}
	}
}

func (l *Log) writeFile(ctx context.Context, from, to int64) error {
	return l.segments.Write(ctx, func(add func(store.Segment)) error {
		size := 0
		err := l.walk(ctx, from, to, nil, func(segment store.Segment) error {
			add(l.withKeys(segment))
			if size += len(segment.Tree) + len(segment.Events); size >= archiveBytes {
				return errFull
			}
			return nil
		})
		if errors.Is(err, errFull) {
			return nil
		}
		return err
	})
}

// dropArchived drops segments only once they have been read back from the folder.
func (l *Log) dropArchived(ctx context.Context, from, to int64) error {
	for from < to {
		segments, err := l.read(ctx, from, min(from+readAhead, to), true)
		if err != nil {
			return err
		}
		for i := range segments {
			segments[i] = l.withKeys(segments[i])
		}
		if err := l.segments.Release(ctx, segments); err != nil {
			return err
		}
		from = segments[len(segments)-1].End()
	}
	return nil
}

// withKeys works out Keys again. A damaged segment is moved or copied as it is,
// since it is evidence too.
func (l *Log) withKeys(segment store.Segment) store.Segment {
	if isFormat1(segment) {
		return l.openFormat1(segment).Segment
	}
	events, _ := l.eventsOf(segment)
	segment.Keys = keysOf(events)
	return segment
}
