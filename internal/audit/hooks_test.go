package audit

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/store"
)

// One turn of each worker, and the segment formats, for the tests outside the package.

func (l *Log) ArchiveOnce(ctx context.Context) error { return l.archive(ctx) }

func (l *Log) RetainOnce(ctx context.Context) error { return l.applyRetention(ctx) }

func (l *Log) MergeOnce(ctx context.Context) error { return l.mergeIfDue(ctx) }

func (l *Log) CosignOnce(ctx context.Context, i int) error {
	return l.cosign(ctx, http.DefaultClient, l.parts.Config.Audit.Witnesses[i].Witness())
}

func (l *Log) ConvertPutBack(ctx context.Context) error { return l.convertPutBack(ctx) }

func (l *Log) WriteFileOnly(ctx context.Context, from, to int64) error {
	return l.writeFile(ctx, from, to)
}

// WithStore returns the same log, kept by another [store.Log].
func (l *Log) WithStore(log store.Log) *Log {
	parts := l.parts
	parts.Store = otherLog{parts.Store, log}
	return New(parts)
}

type otherLog struct {
	store.Store
	log store.Log
}

func (o otherLog) Log() store.Log { return o.log }

func (e *Event) Blank() { e.erase() }

func (e *Event) Unname() { e.names.erase() }

// Edited returns a segment with its events changed, as someone who has the key would.
func (l *Log) Edited(segment store.Segment, edit func([]Event) []Event) store.Rewrite {
	old := l.open(segment)
	return store.Rewrite{Old: []store.Segment{old.Segment}, New: l.withEvents(segment, edit(old.events))}
}

// Downgrade rewrites the log and its archive in format 1. The samples in
// e2e/release hold the migration to what the release itself wrote.
func (l *Log) Downgrade(ctx context.Context) error {
	t, err := l.seal(ctx)
	if err != nil {
		return err
	}
	var grown frontier
	var rewrites []store.Rewrite
	err = l.walk(ctx, 0, t.Size, nil, func(segment store.Segment) (err error) {
		old := l.open(segment)
		s := old.Segment
		s.Events, s.Tree = []byte{1}, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{1}, uint64(old.tree.earliest)), uint64(old.tree.latest))
		for _, e := range old.events {
			e.last = false
			s.Events = appendEvent(s.Events, &e)
			grown.add(&e, func(_ node, hash tlog.Hash) { s.Tree = append(s.Tree, hash[:]...) })
		}
		s.Tree = append(s.Tree, l.parts.Master.MAC(fmt.Sprintf("audit tree %d %d", s.First, s.Count), s.Tree)...)
		if rewrites = append(rewrites, store.Rewrite{Old: []store.Segment{old.Segment}, New: s}); len(rewrites) == 64 || s.End() == t.Size {
			err, rewrites = l.segments.Replace(ctx, rewrites...), nil
		}
		return err
	})
	head := append([]byte{1}, encode(t)...)
	return errors.Join(err, l.segments.SetHead(ctx, t.Size, append(head, l.parts.Master.MAC("audit tip", head)...)))
}
