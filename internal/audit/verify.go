package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// Report describes a log that is intact.
type Report struct {
	Size int64
	Root receipt.Hash
	// Erased counts events whose bodies are gone, and Erasures the events that say so.
	Erased, Erasures int64
	// Unfinished counts bodies that an erasure names but has not yet removed.
	Unfinished int64
}

// ledger holds the events that have lost a part, and those that an erasure says have.
type ledger struct{ blank, accounted positions }

// verifier rebuilds the tree from the events themselves.
type verifier struct {
	log *Log
	frontier
	hashes []byte
	// checkpoints are those not yet reached, smallest first.
	checkpoints []*receipt.Checkpoint

	// bodies and names follow the erasures of each of those parts.
	bodies, names ledger
	erasures      int64
	// keys wait to be looked up in the index, and firsts says where each must lead.
	keys   []string
	firsts []int64
}

// Verify checks the whole log, and that it continues each of the checkpoints.
// Where it does not, the error is a [Damage]. Progress goes to out, if not nil.
func (l *Log) Verify(ctx context.Context, checkpoints []*receipt.Checkpoint, out io.Writer) (*Report, error) {
	t, err := l.seal(ctx)
	if err != nil {
		return nil, err
	}
	v := &verifier{log: l, checkpoints: slices.SortedFunc(slices.Values(checkpoints), func(a, b *receipt.Checkpoint) int {
		return cmp.Compare(a.Size, b.Size)
	})}
	if err := v.checkUpTo(ctx, t, progress.Start(out, "Verifying", t.Size)); err != nil {
		return nil, err
	}
	// An erasure that ran meanwhile is accounted for beyond that tip, and so is
	// anything that was cut off by putting an old tip back.
	beyond, err := l.segments.Read(ctx, t.Size, t.Size+1, false)
	if err != nil {
		return nil, err
	}
	blank, unnamed, end := slices.Clone(v.bodies.blank), slices.Clone(v.names.blank), t.Size
	if t, err = l.tip(ctx); err != nil {
		return nil, err
	}
	if len(beyond) > 0 && t.Size <= end {
		return nil, damaged(end, "is stored beyond the recorded end of the log")
	}
	if err := v.checkUpTo(ctx, t, nil); err != nil {
		return nil, err
	}
	return v.conclude(blank, unnamed)
}

func (v *verifier) conclude(blank, unnamed positions) (*Report, error) {
	if first, count := unnamed.without(v.names.accounted); count > 0 {
		return nil, damaged(first, "had its names removed, and no erasure in the log accounts for that")
	}
	if first, count := blank.without(v.bodies.accounted); count > 0 {
		return nil, damaged(first, "had its body removed, and no erasure in the log accounts for that")
	}
	if len(v.checkpoints) > 0 {
		return nil, &Damage{v.Size, fmt.Sprintf("it was cut short: it ends before event %d, but a checkpoint shows %d events", v.Size, v.checkpoints[0].Size)}
	}
	report := &Report{Size: v.Size, Root: v.root(), Erasures: v.erasures}
	_, report.Erased = v.bodies.blank.without()
	_, report.Unfinished = v.bodies.accounted.without(v.bodies.blank)
	_, stillNamed := v.names.accounted.without(v.names.blank, v.bodies.blank)
	report.Unfinished += stillNamed
	return report, nil
}

func (v *verifier) checkUpTo(ctx context.Context, t *tip, bar *progress.Bar) error {
	if err := v.passCheckpoints(); err != nil {
		return err
	}
	err := v.log.walk(ctx, v.Size, t.Size, bar, func(segment store.Segment) error {
		if err := v.checkSegment(segment); err != nil || len(v.keys) < batchEvents {
			return err
		}
		return v.checkIndex(ctx)
	})
	if err != nil {
		return err
	}
	if v.Size != t.Size || v.root() != t.root() {
		return &Damage{v.Size, "its events do not lead to the root that was sealed; part of another copy of the log was put in"}
	}
	return v.checkIndex(ctx)
}

func (v *verifier) checkSegment(segment store.Segment) error {
	sealed, err := v.log.treeOf(segment)
	if err != nil {
		return err
	}
	events, unreadable := eventsOf(segment)
	v.hashes = v.hashes[:0]
	for i := range events {
		e, from := &events[i], len(v.hashes)
		leaf := e.leaf().Hash()
		if v.hashes = v.add(leaf, v.hashes); len(v.hashes) > len(sealed.hashes) || !bytes.Equal(v.hashes[from:], sealed.hashes[from:len(v.hashes)]) {
			return diagnose(segment, sealed, e, len(events))
		}
		if err := cmp.Or(v.account(e), v.passCheckpoints()); err != nil {
			return err
		}
	}
	if unreadable != nil {
		return unreadable
	}
	if v.Size != segment.End() {
		return damaged(v.Size, "was removed")
	}
	for _, key := range keysOf(events) {
		v.keys, v.firsts = append(v.keys, key), append(v.firsts, segment.First)
	}
	return nil
}

// diagnose says what became of the first event that does not fit its hashes.
func diagnose(segment store.Segment, sealed tree, e *Event, found int) error {
	leaf := e.leaf().Hash()
	for index := segment.First; index < segment.End(); index++ {
		switch {
		case sealed.hash(segment.First, tlog.StoredHashIndex(0, index)) != leaf:
		case index == e.Index:
			return damaged(e.Index, "does not continue the events before it; part of another copy of the log was put in")
		case index > e.Index && int64(found) < segment.Count:
			return damaged(e.Index, "was removed")
		default:
			return damaged(e.Index, "was reordered: event %d stands in its place", index)
		}
	}
	return damaged(e.Index, "was changed; it now reads as type %.60q, approval %.40q, time %s", e.Type, e.Approval, e.Time.Format(receipt.TimeLayout))
}

func (v *verifier) account(e *Event) error {
	if e.Erased {
		v.bodies.blank.add(e.Index)
	} else if e.names.erased {
		v.names.blank.add(e.Index)
	}
	if e.Type != Erased {
		return nil
	}
	v.erasures++
	listed := decode[event.Body](e.body.open()).Details
	if len(listed) == 0 || !v.bodies.accounted.addRanges(listed["events"], e.Index) || !v.names.accounted.addRanges(listed["names"], e.Index) {
		return damaged(e.Index, "is an erasure that no longer says what it erased")
	}
	return nil
}

func (v *verifier) passCheckpoints() error {
	for ; len(v.checkpoints) > 0 && v.checkpoints[0].Size <= v.Size; v.checkpoints = v.checkpoints[1:] {
		if v.checkpoints[0].Root != v.root() {
			return &Damage{0, fmt.Sprintf("it was rebuilt: its first %d events are not those of the checkpoint", v.Size)}
		}
	}
	return nil
}

// checkIndex makes sure that no event is hidden from its approval's receipt.
func (v *verifier) checkIndex(ctx context.Context) error {
	found, err := v.log.segments.Find(ctx, v.keys...)
	if err != nil {
		return err
	}
	for i, first := range v.firsts {
		if !slices.Contains(found[i], first) {
			return damaged(first, "begins a segment that the index no longer lists for approval %s", v.keys[i])
		}
	}
	v.keys, v.firsts = v.keys[:0], v.firsts[:0]
	return nil
}
