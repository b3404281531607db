package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/store"
)

// format begins every value that this package stores.
const format = 1

// A segment's Events are the format, and then for each event: its time in Unix
// milliseconds, a mark, and its type, approval, body and withheld part, each
// after its length.
const (
	markWhole  = 'W'
	markErased = 'E'
)

func appendEvent(data []byte, e *Event) []byte {
	if len(data) == 0 {
		data = append(data, format)
	}
	mark := byte(markWhole)
	if e.Erased {
		mark = markErased
	}
	data = append(binary.AppendUvarint(data, uint64(e.Time.UnixMilli())), mark)
	return appendField(appendField(appendField(appendField(data, e.Type), e.Approval), e.body), e.withheld)
}

func appendField[Text ~string | ~[]byte](data []byte, field Text) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

// eventsOf returns a segment's events, which share its bytes. With an error, it
// returns those that come before the damage.
func eventsOf(segment store.Segment) ([]Event, error) {
	data, known := bytes.CutPrefix(segment.Events, []byte{format})
	if !known {
		return nil, damaged(segment.First, "cannot be read")
	}
	events := make([]Event, 0, min(max(segment.Count, 0), batchEvents))
	for len(data) > 0 {
		e := Event{Index: segment.First + int64(len(events))}
		var ok bool
		if data, ok = e.decode(data); !ok {
			return events, damaged(e.Index, "was changed, and cannot be read")
		}
		events = append(events, e)
	}
	return events, nil
}

func (e *Event) decode(data []byte) (rest []byte, ok bool) {
	ms, n := binary.Uvarint(data)
	if n <= 0 || n == len(data) || data[n] != markWhole && data[n] != markErased {
		return nil, false
	}
	e.Time, e.Erased, data = time.UnixMilli(int64(ms)).UTC(), data[n] == markErased, data[n+1:]
	var fields [4][]byte
	for i := range fields {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return nil, false
		}
		fields[i], data = data[n:][:size:size], data[n:][size:]
	}
	e.Type, e.Approval, e.body, e.withheld = event.Type(fields[0]), string(fields[1]), fields[2], fields[3]
	return data, e.fits(e.body) && (len(e.withheld) == 0 || e.fits(e.withheld))
}

func (e *Event) fits(part []byte) bool {
	if e.Erased {
		// A hash of zeros would make the same leaf as no withheld part.
		return len(part) == sha256.Size && receipt.Hash(part) != receipt.Hash{}
	}
	return len(part) > receipt.SaltSize
}

// keysOf returns the approvals that events concern, each once.
func keysOf(events []Event) []string {
	keys := make([]string, 0, len(events))
	for i := range events {
		keys = append(keys, events[i].Approval)
	}
	return distinct(keys)
}

func distinct(keys []string) []string {
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}
