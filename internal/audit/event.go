package audit

import (
	"crypto/rand"
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/store"
)

// Event is a sealed event.
type Event struct {
	// Index is its position in the log, counted from 0.
	Index int64
	Time  time.Time
	Type  event.Type
	// Approval is the id of the approval concerned, if any.
	Approval string
	// Erased is set if nothing but the above is left of the event.
	Erased bool

	// body is what a receipt shows, and withheld what it does not, if anything.
	// Each is a salt and then JSON, or, once erased, the hash of those.
	body, withheld []byte
}

// Body returns the event's facts. Those of an erased event are empty.
func (e *Event) Body() (*event.Body, error) {
	facts, err := codec.Decode[receipt.Facts](e.open(e.body))
	if err != nil {
		return nil, err
	}
	body := facts.Restored()
	for name, value := range members(e.open(e.withheld)) {
		switch {
		case string(name) == "address" && body.Answer != nil:
			body.Answer.Address = plain(value)
		case string(name) == "reason":
			body.Reason = plain(value)
		case string(name) == "details":
			details, err := codec.Decode[map[string]string](value)
			if err != nil {
				return nil, err
			}
			body.Details = *details
		}
	}
	return body, nil
}

// JSON returns the event as it is exported: one flat object.
func (e *Event) JSON() []byte {
	o := make(object, 0, 160+len(e.body)+len(e.withheld)).
		with("index", strconv.AppendInt(nil, e.Index, 10)).
		with("time", quoted(e.Time.Format(receipt.TimeLayout))).
		with("type", quoted(e.Type))
	if e.Approval != "" {
		o = o.with("approval_id", quoted(e.Approval))
	}
	if e.Erased {
		o = o.with("erased", []byte("true"))
	}
	return o.withAll(e.open(e.body)).withAll(e.open(e.withheld)).done()
}

// open returns the JSON of one of the event's two parts, or nil.
func (e *Event) open(part []byte) []byte {
	if e.Erased || len(part) == 0 {
		return nil
	}
	return part[receipt.SaltSize:]
}

// fact returns the text of a member of the body, or nil.
func (e *Event) fact(name string) []byte { return member(e.open(e.body), name) }

func (e *Event) leaf() *receipt.Leaf {
	return &receipt.Leaf{Time: e.Time, Type: e.Type, Approval: e.Approval, Body: e.hash(e.body), Withheld: e.hash(e.withheld)}
}

func (e *Event) hash(part []byte) (hash receipt.Hash) {
	if e.Erased || len(part) == 0 {
		copy(hash[:], part)
		return hash
	}
	return sha256.Sum256(part)
}

// erase leaves the leaf as it was. The salts go too, or a guess could be tested.
func (e *Event) erase() {
	leaf := e.leaf()
	e.Erased, e.body = true, leaf.Body[:]
	if len(e.withheld) > 0 {
		e.withheld = leaf.Withheld[:]
	}
}

// drafter turns committed events into sealed ones. An event that it returns is
// good until the next, since they share its buffers.
type drafter struct {
	shown          object
	body, withheld []byte
}

func (d *drafter) draft(committed *store.Event) Event {
	e := Event{Time: committed.Time, Type: event.Type(committed.Type), Approval: committed.Approval}
	shown, withheld := d.split(&e, committed.Body)
	if shown.Canonicalize() != nil {
		// One odd event must not hold up all that follow.
		shown = object{}.with("details", object{}.with("unreadable", quoted(committed.Body)).done()).done()
	}
	d.body = salted(d.body, shown)
	e.body = d.body
	if len(withheld) > 0 {
		d.withheld = salted(d.withheld, withheld.done())
		e.withheld = d.withheld
	}
	return e
}

func salted(room, text []byte) []byte {
	room = append(append(room[:0], make([]byte, receipt.SaltSize)...), text...)
	rand.Read(room[:receipt.SaltSize])
	return room
}

// split takes out of an approval's event what could name an address: the
// sender's own, a vendor's words on a failure, and free-form details.
func (d *drafter) split(e *Event, body []byte) (shown jsontext.Value, withheld object) {
	d.shown = d.shown[:0]
	for name, value := range members(body) {
		switch {
		case e.Approval == "":
		case string(name) == "details", string(name) == "reason" && e.Type == event.DeliveryFailed:
			withheld = withheld.with(string(name), value)
			continue
		case string(name) == "answer":
			var address []byte
			if value, address = without(value, "address"); address != nil {
				withheld = withheld.with("address", address)
			}
		case string(name) == "request":
			value = exactRequest(value)
		case string(name) == "outcome":
			value = exactOutcome(value)
		}
		d.shown = d.shown.with(string(name), value)
	}
	d.shown = d.shown.done()
	return jsontext.Value(d.shown), withheld
}

func without(whole []byte, unwanted string) (rest, taken []byte) {
	kept := make(object, 0, len(whole))
	for name, value := range members(whole) {
		if string(name) == unwanted {
			taken = value
		} else {
			kept = kept.with(string(name), value)
		}
	}
	return kept.done(), taken
}

// exactRequest keeps as text arguments that hold a whole number which the log's
// canonical form, or a reader's JSON library, would round.
func exactRequest(request []byte) []byte {
	if args := member(member(request, "call"), "args"); args == nil || binding.FitsFloats(args) {
		return request
	}
	rest, call := without(request, "call")
	call, args := without(call, "args")
	return object{}.with("call", object{}.with("args_text", quoted(args)).withAll(call).done()).withAll(rest).done()
}

// exactOutcome keeps as text a result that the canonical form, or a reader's
// JSON library, would change.
func exactOutcome(outcome []byte) []byte {
	if member(outcome, "result") == nil {
		return outcome
	}
	if _, err := binding.Canonical(outcome); err == nil && binding.FitsFloats(outcome) {
		return outcome
	}
	rest, result := without(outcome, "result")
	return object{}.with("result_text", quoted(result)).withAll(rest).done()
}
