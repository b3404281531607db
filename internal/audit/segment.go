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
	// An event's names follow it, as a zero, one of these marks and one field.
	markNames       = 'N'
	markErasedNames = 'n'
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
	data = appendField(appendField(appendField(appendField(data, e.Type), e.Approval), e.body.data), e.withheld.data)
	switch {
	case e.names.erased:
		return appendField(append(data, 0, markErasedNames), e.names.data)
	case len(e.names.data) > 0:
		return appendField(append(data, 0, markNames), e.names.data)
	}
	return data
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
		if fields[i], data, ok = cutField(data); !ok {
			return nil, false
		}
	}
	e.Type, e.Approval = event.Type(fields[0]), string(fields[1])
	e.body, e.withheld = part{fields[2], e.Erased}, part{fields[3], e.Erased && len(fields[3]) > 0}
	if len(data) > 1 && data[0] == 0 && (data[1] == markNames || data[1] == markErasedNames) {
		e.names.erased = data[1] == markErasedNames
		if e.names.data, data, ok = cutField(data[2:]); !ok || !e.names.fits() {
			return nil, false
		}
	}
	return data, e.body.fits() && (len(e.withheld.data) == 0 || e.withheld.fits())
}

func cutField(data []byte) (field, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n:][:size:size], data[n:][size:], true
}

func (p part) fits() bool {
	if p.erased {
		// A hash of zeros would make the same leaf as no part.
		return len(p.data) == sha256.Size && receipt.Hash(p.data) != receipt.Hash{}
	}
	return len(p.data) > receipt.SaltSize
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
