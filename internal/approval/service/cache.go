package service

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records/codec"
)

const (
	cacheSlots     = 4096
	maxCachedBytes = 8 << 10
)

// decodeCache saves decoding an approval at each step of its short life. An
// entry is used only if its bytes equal those that the store has just returned,
// so it is never stale.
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
		d.remember(data, a)
	}
	return a, err
}

// remember keeps a, which must not change afterwards.
func (d *decodeCache) remember(data []byte, a *approval.Approval) {
	if len(data) <= maxCachedBytes {
		d.slot(a.ID).Store(&decoded{data, a})
	}
}

// last returns the approval as this node last read or tried to write it, or nil.
// Its Request never changes, but the rest may be out of date.
func (d *decodeCache) last(id string) *approval.Approval {
	if known := d.slot(id).Load(); known != nil && known.approval.ID == id {
		return known.approval
	}
	return nil
}
