package approval

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"time"
)

// IDSize is the length of an id in bytes: 6 of time, 1 of shard, 8 of chance.
const IDSize = 15

// This alphabet keeps ids in the order of their bytes, and so of their times,
// which lets a store append to its index.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// ID is an approval's id in binary. It is no secret.
type ID [IDSize]byte

// NewID returns an id that names the shard in which the approval lives.
func NewID(now time.Time, shard uint8) ID {
	var id ID
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16|uint64(shard)<<8)
	rand.Read(id[7:])
	return id
}

// ParseID reads the form that [ID.String] writes, and no other.
func ParseID(text string) (id ID, ok bool) {
	if len(text) != idEncoding.EncodedLen(IDSize) {
		return id, false
	}
	n, err := idEncoding.Decode(id[:], []byte(text))
	return id, err == nil && n == IDSize
}

func (id ID) String() string { return idEncoding.EncodeToString(id[:]) }

// Shard returns the shard in which the approval lives.
func (id ID) Shard() uint8 { return id[6] }

// Time returns when the id was made.
func (id ID) Time() time.Time { return time.UnixMilli(int64(binary.BigEndian.Uint64(id[:]) >> 16)) }
