package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/store"
)

const (
	// sealEvery is how often a running server looks for events to seal.
	sealEvery = 500 * time.Millisecond
	// A segment ends at whichever of these it reaches first.
	batchEvents = 1024
	batchBytes  = store.OutboxPageBytes
)

// RunSealer seals new events until ctx ends. While there are none it only reads.
func (l *Log) RunSealer(ctx context.Context) {
	var skipped int64
	l.every(ctx, sealEvery, "cannot seal events; they wait in the outbox", func(ctx context.Context) error {
		waiting, err := l.parts.Store.Outbox().Read(ctx, store.Cursor{}, 1)
		if err != nil || len(waiting) == 0 {
			return err
		}
		// One node takes each turn, so that the others do not repeat its work. No
		// node skips two turns for one event, whatever the store's clock does.
		turn, err := l.parts.Store.Replays().Pace(ctx, "audit seal", sealEvery*9/10)
		stuck := waiting[0].Seq == skipped
		if skipped = waiting[0].Seq; err == nil && !turn && !stuck {
			return nil
		}
		t, err := l.seal(ctx)
		if err == nil && stuck {
			// The event may have been sealed by a node that died before it trimmed the outbox.
			err = l.parts.Store.Outbox().Trim(ctx, t.Cursor)
		}
		return err
	})
	// An event that is left unsealed is not protected until the next start.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := l.seal(last); err != nil {
		l.parts.Logger.Warn("could not seal the last events; they wait in the outbox", "error", err)
	}
}

// seal puts every event that was acknowledged before the call into the log, and
// returns a tip that includes them.
func (l *Log) seal(ctx context.Context) (*tip, error) {
	select {
	case l.sealing <- struct{}{}:
		defer func() { <-l.sealing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for lost := int64(-1); ; {
		t, err := l.tip(ctx)
		if err != nil {
			return nil, err
		}
		if t.Size == lost {
			return nil, damaged(t.Size, "is stored beyond the recorded end of the log")
		}
		batch, err := l.parts.Store.Outbox().Read(ctx, t.Cursor, batchEvents)
		if err != nil {
			return nil, err
		}
		if len(batch) == 0 {
			// Another node may have emptied the outbox since the tip was read.
			return l.tip(ctx)
		}
		segment := l.fold(t, batch)
		switch won, err := l.commit(ctx, segment, t); {
		case err != nil:
			return nil, err
		case !won:
			lost = segment.First
		case segment.Count == int64(len(batch)) && len(batch) < batchEvents && queuedSize(batch) < batchBytes:
			return t, nil
		}
	}
}

func queuedSize(batch []store.Queued) (size int) {
	for i := range batch {
		size += len(batch[i].Body)
	}
	return size
}

// commit appends a segment, unless another node has sealed first.
func (l *Log) commit(ctx context.Context, segment store.Segment, t *tip) (won bool, err error) {
	head, err := l.encodeTip(t)
	if err != nil {
		return false, err
	}
	if won, err = l.segments.Append(ctx, segment, head); !won || err != nil {
		return false, err
	}
	return true, l.parts.Store.Outbox().Trim(ctx, t.Cursor)
}

// fold makes a segment of as many events as fit, and moves the tip past them.
func (l *Log) fold(t *tip, batch []store.Queued) store.Segment {
	events, size := make([]Event, 0, len(batch)), 0
	grown := tree{earliest: math.MaxInt64, hashes: make(map[node]tlog.Hash, 2*len(batch))}
	for _, queued := range inOrder(batch) {
		e := draft(&queued.Event)
		e.Index = t.Size
		t.add(&e, func(n node, hash tlog.Hash) { grown.hashes[n] = hash })
		grown.earliest = min(grown.earliest, e.Time.UnixMilli())
		t.Latest, t.Cursor[queued.Shard] = max(t.Latest, e.Time.UnixMilli()), queued.Seq
		if events, size = append(events, e), size+len(queued.Body); size >= batchBytes {
			break
		}
	}
	events[len(events)-1].last, grown.latest = true, t.Latest
	return l.pack(events, grown)
}

// inOrder merges the shards by time. Each keeps its own order, even where the
// clock stepped back.
func inOrder(batch []store.Queued) []*store.Queued {
	type ranked struct {
		rank int64
		at   int
	}
	var latest [store.Shards]int64
	ranks := make([]ranked, len(batch))
	for i := range batch {
		shard := batch[i].Shard
		latest[shard] = max(latest[shard], batch[i].Time.UnixMilli())
		ranks[i] = ranked{latest[shard], i}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.at-b.at) })
	ordered := make([]*store.Queued, len(batch))
	for i, r := range ranks {
		ordered[i] = &batch[r.at]
	}
	return ordered
}
