package service

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records/codec"
)

const (
	cacheSlots     = 4096
	maxCachedBytes = 8 << 10
)

// codecCache spares decoding an approval, and encoding its request, at each
// step of its short life. An entry stands in only for the very bytes that the
// store has just returned, so it can never be stale.
type codecCache struct {
	seed  maphash.Seed
	slots [cacheSlots]atomic.Pointer[coded]
}

type coded struct {
	data     []byte
	approval *approval.Approval
	// request is the part of data that holds the request, if this node wrote it.
	request []byte
}

func newCodecCache() *codecCache { return &codecCache{seed: maphash.MakeSeed()} }

func (d *codecCache) slot(id string) *atomic.Pointer[coded] {
	return &d.slots[maphash.String(d.seed, id)%cacheSlots]
}

func (d *codecCache) decode(id string, data []byte) (*approval.Approval, error) {
	if known := d.slot(id).Load(); known != nil && bytes.Equal(known.data, data) {
		return known.approval, nil
	}
	a, err := codec.Decode[approval.Approval](data)
	if err == nil {
		d.remember(&coded{data: data, approval: a})
	}
	return a, err
}

// encode keeps a, which must not change afterwards.
func (d *codecCache) encode(a *approval.Approval) (data []byte, err error) {
	var request []byte
	if known := d.slot(a.ID).Load(); known != nil && known.approval.Request == a.Request {
		request = known.request
	}
	if request == nil {
		if request, err = codec.Encode(a.Request); err != nil {
			return nil, err
		}
	}
	moving := *a
	moving.Request = nil
	rest, err := codec.Encode(&moving)
	if err != nil {
		return nil, err
	}
	const opening = `{"request":`
	data = slices.Concat([]byte(opening), request, []byte{','}, rest[1:])
	d.remember(&coded{data, a, data[len(opening):][:len(request)]})
	return data, nil
}

func (d *codecCache) remember(c *coded) {
	if len(c.data) <= maxCachedBytes {
		d.slot(c.approval.ID).Store(c)
	}
}

// last returns the approval as this node last read or tried to write it, or nil.
// Its Request never changes; the rest is only a guess.
func (d *codecCache) last(id string) *approval.Approval {
	if known := d.slot(id).Load(); known != nil && known.approval.ID == id {
		return known.approval
	}
	return nil
}
