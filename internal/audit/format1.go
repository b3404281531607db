package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/audit/archive"
	"github.com/argseal/argseal/store"
)

// Format 1 differs in a segment's two values. Its Events are a 1 and the entries,
// in the clear. Its Tree is a 1, the two times in 8 bytes each, every hash in
// tlog's order of storage, and a MAC.

func isFormat1(segment store.Segment) bool { return bytes.HasPrefix(segment.Tree, []byte{1}) }

// treeOfFormat1 returns the tree of a segment in format 1, if this log's key made it.
func (l *Log) treeOfFormat1(segment store.Segment) (t tree, ok bool) {
	const header = 17
	data, end := segment.Tree, len(segment.Tree)-sha256.Size
	if end < header || !isFormat1(segment) || !hmac.Equal(data[end:], l.parts.Master.MAC(spanned(treePurpose, segment), data[:end])) {
		return t, false
	}
	t = tree{int64(binary.BigEndian.Uint64(data[1:])), int64(binary.BigEndian.Uint64(data[9:])), map[node]tlog.Hash{}}
	n := node{0, segment.First + 1}
	for hash := range slices.Chunk(data[header:end], tlog.HashSize) {
		if t.hashes[n] = tlog.Hash(hash); n.isRight() {
			n = n.parent()
		} else {
			n = node{0, n.end + 1}
		}
	}
	return t, true
}

func (l *Log) openFormat1(segment store.Segment) opened {
	t, genuine := l.treeOfFormat1(segment)
	events, err := decodeEvents(segment, bytes.TrimPrefix(segment.Events, []byte{1}))
	for i := range events {
		n, hash := events[i].node()
		genuine, events[i].last = genuine && t.hashes[n] == hash, i == len(events)-1
	}
	segment.Keys = keysOf(events)
	return opened{segment, t, events, !genuine || err != nil}
}

// converted returns a run of segments in format 1 as one in today's. A damaged
// segment is encrypted as it is, so that [Log.Verify] still reports it.
func (l *Log) converted(run []opened) store.Rewrite {
	old := run[0]
	if !old.damaged {
		return l.join(run)
	}
	segment := old.Segment
	segment.Events = l.encrypt(eventsPurpose, segment, compressor.EncodeAll(bytes.TrimPrefix(old.Events, []byte{1}), nil))
	if segment.Tree = append([]byte{format}, old.Tree...); old.tree.hashes != nil {
		segment.Tree = l.encodeTree(segment, old.tree)
	}
	return store.Rewrite{Old: []store.Segment{old.Segment}, New: segment}
}

// convert passes put the segments of source, converted from format 1 and merged.
func (l *Log) convert(source archive.Source, put func(rewrite store.Rewrite, damaged bool) error) error {
	full := func(run []opened) error { return put(l.converted(run), run[0].damaged) }
	last, err := gather(source, l.openFormat1, full)
	if err != nil || len(last) == 0 {
		return err
	}
	return full(last)
}

// convertedHead returns a head's value in today's format. One that is not genuine stays as it is.
func (l *Log) convertedHead(value []byte) []byte {
	data, genuine := l.openHead(value)
	if !genuine || data[0] != 1 {
		return value
	}
	return l.signHead(data[1:])
}
