package audit

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/store"
)

// frontier is the right edge of the tree: all that it takes to grow it.
type frontier struct {
	Size int64 `json:"size"`
	// Peaks are the roots of the complete subtrees, largest first.
	Peaks []receipt.Hash `json:"peaks"`
}

// add takes in a leaf, and appends to stored the hashes that tlog keeps for it.
func (f *frontier) add(hash tlog.Hash, stored []byte) []byte {
	stored = append(stored, hash[:]...)
	for n := f.Size; n&1 == 1; n >>= 1 {
		last := len(f.Peaks) - 1
		hash, f.Peaks = tlog.NodeHash(tlog.Hash(f.Peaks[last]), hash), f.Peaks[:last]
		stored = append(stored, hash[:]...)
	}
	f.Size, f.Peaks = f.Size+1, append(f.Peaks, receipt.Hash(hash))
	return stored
}

func (f *frontier) root() receipt.Hash {
	if len(f.Peaks) == 0 {
		return sha256.Sum256(nil)
	}
	root := tlog.Hash(f.Peaks[len(f.Peaks)-1])
	for _, peak := range slices.Backward(f.Peaks[:len(f.Peaks)-1]) {
		root = tlog.NodeHash(tlog.Hash(peak), root)
	}
	return receipt.Hash(root)
}

// tip is the value of the log's head. It carries a MAC, or the next seal would
// vouch for whatever someone had written in its place.
type tip struct {
	frontier
	// Latest is the greatest time of any event, in Unix milliseconds.
	Latest int64        `json:"latest"`
	Cursor store.Cursor `json:"cursor"`
}

const (
	tipPurpose  = "audit tip"
	treePurpose = "audit tree"
)

func (l *Log) encodeTip(t *tip) ([]byte, error) {
	data, err := codec.Encode(t)
	data = append([]byte{format}, data...)
	return append(data, l.parts.Master.MAC(tipPurpose, data)...), err
}

// tip reads where the log stands.
func (l *Log) tip(ctx context.Context) (*tip, error) {
	head, err := l.segments.Head(ctx)
	if err != nil || head.Size == 0 && len(head.Value) == 0 {
		return &tip{}, err
	}
	end := max(len(head.Value)-sha256.Size, 0)
	if end == 0 || !hmac.Equal(head.Value[end:], l.parts.Master.MAC(tipPurpose, head.Value[:end])) {
		return nil, &Damage{Index: head.Size, Problem: "the record of where the log ends was changed"}
	}
	if head.Value[0] > format {
		return nil, store.ErrNewerFormat
	}
	t, err := codec.Decode[tip](head.Value[1:end])
	if err == nil && t.Size != head.Size {
		return nil, &Damage{Index: min(t.Size, head.Size), Problem: fmt.Sprintf("the log's size was changed from %d to %d", t.Size, head.Size)}
	}
	return t, err
}

// tree is a segment's Tree: the format, two times, the hashes and a MAC.
type tree struct {
	// earliest is of the segment's own events. latest is of those and all before
	// them, so it never falls, though events are not strictly in order of time.
	earliest, latest time.Time
	// hashes are in tlog's order of storage.
	hashes []byte
}

func (l *Log) encodeTree(segment store.Segment, t tree) []byte {
	data := append(make([]byte, 0, 17+len(t.hashes)+sha256.Size), format)
	data = binary.BigEndian.AppendUint64(data, uint64(t.earliest.UnixMilli()))
	data = binary.BigEndian.AppendUint64(data, uint64(t.latest.UnixMilli()))
	data = append(data, t.hashes...)
	return append(data, l.treeMAC(segment, data)...)
}

func (l *Log) treeMAC(segment store.Segment, data []byte) []byte {
	return l.parts.Master.MAC(fmt.Sprintf("%s %d %d", treePurpose, segment.First, segment.Count), data)
}

func (l *Log) treeOf(segment store.Segment) (tree, error) {
	const header = 17
	data, end := segment.Tree, len(segment.Tree)-sha256.Size
	if end < header || !hmac.Equal(data[end:], l.treeMAC(segment, data[:end])) {
		return tree{}, damaged(segment.First, "begins a segment of %d whose hashes were changed or moved", segment.Count)
	}
	at := func(i int) time.Time { return time.UnixMilli(int64(binary.BigEndian.Uint64(data[i:]))) }
	return tree{earliest: at(1), latest: at(9), hashes: data[header:end]}, nil
}

// hash returns a hash by its tlog index. first is where the segment begins.
func (t tree) hash(first, index int64) tlog.Hash {
	return tlog.Hash(t.hashes[(index-tlog.StoredHashIndex(0, first))*tlog.HashSize:])
}

// hashReader fetches the few segments that proofs touch, each once.
func (l *Log) hashReader(ctx context.Context) tlog.HashReaderFunc {
	var segments []store.Segment
	var trees []tree
	return func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			// A hash is stored with the last event beneath it.
			position := (n+1)<<level - 1
			known := slices.IndexFunc(segments, func(s store.Segment) bool { return s.First <= position && position < s.End() })
			if known < 0 {
				segment, t, err := l.treeAt(ctx, position)
				if err != nil {
					return nil, err
				}
				known, segments, trees = len(segments), append(segments, segment), append(trees, t)
			}
			hashes[i] = trees[known].hash(segments[known].First, index)
		}
		return hashes, nil
	}
}

func (l *Log) treeAt(ctx context.Context, position int64) (store.Segment, tree, error) {
	segments, err := l.read(ctx, position, position+1, false)
	if err != nil {
		return store.Segment{}, tree{}, err
	}
	t, err := l.treeOf(segments[0])
	return segments[0], t, err
}
