package service

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/codec"
)

const (
	cacheSlots     = 4096
	maxCachedBytes = 8 << 10
)

// decodeCache spares decoding an approval at each step of its short life. An
// entry stands in only for the very bytes that the store has just returned, so
// it can never be stale.
type decodeCache struct {
	seed  maphash.Seed
	slots [cacheSlots]atomic.Pointer[decoded]
}

type decoded struct {
	data     []byte
	approval *approval.Approval
}

func newDecodeCache() *decodeCache { return &decodeCache{seed: maphash.MakeSeed()} }

func (d *decodeCache) slot(id string) *atomic.Pointer[decoded] {
	return &d.slots[maphash.String(d.seed, id)%cacheSlots]
}

func (d *decodeCache) decode(id string, data []byte) (*approval.Approval, error) {
	if known := d.slot(id).Load(); known != nil && bytes.Equal(known.data, data) {
		return known.approval, nil
	}
	a, err := codec.Decode[approval.Approval](data)
	if err == nil {
		d.remember(a, data)
	}
	return a, err
}

func (d *decodeCache) remember(a *approval.Approval, data []byte) {
	if len(data) <= maxCachedBytes {
		d.slot(a.ID).Store(&decoded{data, a})
	}
}

// last returns the approval as this node last read or tried to write it, or nil.
// Its Request never changes; the rest is only a guess.
func (d *decodeCache) last(id string) *approval.Approval {
	if known := d.slot(id).Load(); known != nil && known.approval.ID == id {
		return known.approval
	}
	return nil
}
