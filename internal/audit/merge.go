package audit

import (
	"context"
	"maps"
	"math"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/audit/archive"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/store"
)

// A quiet log is sealed a few events at a time. Merging those segments lets them
// share their compression, their hashes and their rows of the index.
const (
	mergeEvery = 5 * time.Second
	// mergeAfter is how many segments gather before a merge is looked for.
	mergeAfter = 16
	// fewestMerged keeps the segments of a busy log from being written twice.
	fewestMerged = 4
)

// merged marks where the segments that may still be merged begin.
var merged = records.Define[int64]("audit/merged", records.NotBackedUp, records.Impersonal)

// opened is a segment with what it holds.
type opened struct {
	store.Segment
	tree   tree
	events []Event
	// damaged keeps it from being merged, so that the damage stays where it is.
	damaged bool
}

func (l *Log) open(segment store.Segment) opened {
	t, badTree := l.treeOf(segment)
	events, badEvents := l.eventsOf(segment)
	segment.Keys = keysOf(events)
	return opened{segment, t, events, badTree != nil || badEvents != nil}
}

// join returns the rewrite that makes one segment of adjacent ones.
func (l *Log) join(run []opened) (rewrite store.Rewrite) {
	var events []Event
	all := tree{earliest: math.MaxInt64, hashes: map[node]tlog.Hash{}}
	for _, one := range run {
		rewrite.Old, events = append(rewrite.Old, one.Segment), append(events, one.events...)
		all.earliest, all.latest = min(all.earliest, one.tree.earliest), max(all.latest, one.tree.latest)
		maps.Copy(all.hashes, one.tree.hashes)
	}
	rewrite.New = l.pack(events, all)
	return rewrite
}

// gather cuts segments into runs that each fit in one segment, and passes full
// each but the last, which it returns.
func gather(source archive.Source, open func(store.Segment) opened, full func([]opened) error) (run []opened, err error) {
	var size int
	err = source(func(segment store.Segment) error {
		next := open(segment)
		if len(run) > 0 {
			apart := next.damaged || run[0].damaged || run[len(run)-1].End() != next.First
			if apart || next.End()-run[0].First > batchEvents || size+sizeOf(next.events) > batchBytes {
				if err := full(run); err != nil {
					return err
				}
				run, size = nil, 0
			}
		}
		run, size = append(run, next), size+sizeOf(next.events)
		return nil
	})
	return run, err
}

// stored is the store's own segments from from up to to, whatever gaps they have.
func (l *Log) stored(ctx context.Context, from, to int64) archive.Source {
	return func(visit func(store.Segment) error) error {
		for from < to {
			until := min(from+readAhead, to)
			segments, err := l.parts.Store.Log().Read(ctx, from, until, true)
			for i := 0; i < len(segments) && err == nil; i++ {
				until, err = max(until, segments[i].End()), visit(segments[i])
			}
			if from = until; err != nil {
				return err
			}
		}
		return nil
	}
}

// RunMerger merges small segments until ctx ends. While there are few it only reads.
func (l *Log) RunMerger(ctx context.Context) {
	l.every(ctx, mergeEvery, "cannot merge the audit log's small segments; they stay as they are", l.mergeIfDue)
}

func (l *Log) mergeIfDue(ctx context.Context) error {
	from, to, err := l.mergeable(ctx)
	if err != nil || to-from < mergeAfter {
		return err
	}
	segments, err := l.parts.Store.Log().Read(ctx, from, min(to, from+mergeAfter*batchEvents), false)
	if err != nil || len(segments) < mergeAfter {
		return err
	}
	return l.trying(ctx, rewriting, l.merge)
}

// mergeable returns the positions that may be merged. An archive file's segments
// must stay the same as the store's until the store has dropped them.
func (l *Log) mergeable(ctx context.Context) (from, to int64, err error) {
	done, err := merged.Read(ctx, l.parts.Records, store.Tenant)
	if err != nil {
		return 0, 0, err
	}
	head, err := l.segments.Head(ctx)
	if err != nil {
		return 0, 0, err
	}
	archived, err := l.segments.End()
	return max(*done, head.Base, archived), head.Size, err
}

// merge needs the lease for rewriting.
func (l *Log) merge(ctx context.Context) error {
	from, to, err := l.mergeable(ctx)
	if err != nil {
		return err
	}
	replace := func(run []opened) error {
		if len(run) < fewestMerged {
			return nil
		}
		return l.parts.Store.Log().Replace(ctx, l.join(run))
	}
	last, err := gather(l.stored(ctx, from, to), l.open, replace)
	if err == nil {
		err = replace(last)
	}
	if err != nil || len(last) == 0 || last[0].First <= from {
		return err
	}
	return l.setMark(ctx, merged, last[0].First)
}
