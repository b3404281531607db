package audit

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/records/codec"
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
	withheld, err := codec.Decode[struct {
		Address string            `json:"address"`
		Reason  string            `json:"reason"`
		Details map[string]string `json:"details"`
	}](e.open(e.withheld))
	if err != nil {
		return nil, err
	}
	if body.Answer != nil && withheld.Address != "" {
		body.Answer.Address = withheld.Address
	}
	if withheld.Details != nil {
		body.Details = withheld.Details
	}
	body.Reason = cmp.Or(withheld.Reason, body.Reason)
	return body, nil
}

// exported is an event as it is exported: one flat object.
type exported struct {
	Index    int64      `json:"index"`
	Time     string     `json:"time"`
	Type     event.Type `json:"type"`
	Approval string     `json:"approval_id,omitzero"`
	Erased   bool       `json:"erased,omitzero"`
	Facts    object     `json:",embed"`
}

func (e *Event) exported() exported {
	facts := object{}
	maps.Copy(facts, decode[object](e.open(e.body)))
	maps.Copy(facts, decode[object](e.open(e.withheld)))
	return exported{e.Index, e.Time.Format(receipt.TimeLayout), e.Type, e.Approval, e.Erased, facts}
}

// JSON returns the event as it is exported.
func (e *Event) JSON() []byte { return encode(e.exported()) }

// summary is the few members of a body by which events are found and counted.
type summary struct {
	User        string         `json:"user"`
	Client      string         `json:"client"`
	Tool        string         `json:"tool"`
	Correlation string         `json:"correlation_id"`
	Error       string         `json:"error"`
	Delivery    event.Delivery `json:"delivery"`
	Count       int64          `json:"count"`
	WaitedMS    int64          `json:"waited_ms"`
	// Request and Answer only tell whether the event has one.
	Request *struct{} `json:"request"`
	Answer  *struct{} `json:"answer"`
}

func (e *Event) summary() summary { return decode[summary](e.open(e.body)) }

// open returns the JSON of one of the event's two parts, or nil.
func (e *Event) open(part []byte) []byte {
	if e.Erased || len(part) == 0 {
		return nil
	}
	return part[receipt.SaltSize:]
}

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
