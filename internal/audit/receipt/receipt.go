// Package receipt defines the proof of one approval, and checks it with nothing
// but the issuer's public keys. It also defines what the audit log hashes and
// signs, since a receipt is a piece of that log. It does no I/O.
package receipt

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records/codec"
)

// Version is the newest format that this release writes and reads.
const Version = 2

// Receipt is the signed, self-contained proof of one approval.
type Receipt struct {
	Version    int    `json:"argseal_receipt"`
	Issuer     string `json:"issuer"`
	ApprovalID string `json:"approval_id"`
	// Status, Call and Card repeat what the events hold, for a reader's sake.
	Status approval.State `json:"status"`
	Call   jsontext.Value `json:"call,omitzero"`
	Card   jsontext.Value `json:"card,omitzero"`

	Events []Event `json:"events"`
	// Omitted counts repeats of a request or redemption that were too many to list.
	Omitted int `json:"omitted_events,omitzero"`
	// Permit is the receipt of the approval whose permit allowed this call, if
	// one did and its events have not been erased.
	Permit jsontext.Value `json:"permit,omitzero"`
	// Checkpoint is the signed state of the log that the proofs lead to.
	Checkpoint string `json:"checkpoint"`
	// Witnessed has an earlier state of the log for each witness that has seen the last move.
	Witnessed []Witnessed `json:"witnessed,omitempty"`
	// Signature covers all of the above.
	Signature string `json:"signature,omitzero"`
}

// Facts is an event's body as the log holds it.
type Facts struct {
	event.Body
	Request *Request `json:"request,omitzero"`
	Outcome *Outcome `json:"outcome,omitzero"`
}

// Request is a held request. Arguments that the canonical form would change,
// since they hold a long whole number, are held as their text instead.
type Request struct {
	approval.Request
	Call *struct {
		binding.Call
		ArgsText string `json:"args_text,omitzero"`
	} `json:"call,omitzero"`
}

func (r *Request) restored() *approval.Request {
	request := r.Request
	if r.Call != nil {
		call := r.Call.Call
		if r.Call.ArgsText != "" {
			call.Args = jsontext.Value(r.Call.ArgsText)
		}
		request.Call = &call
	}
	return &request
}

// Outcome is an executor's report. A result that the canonical form would
// change, such as one with a 20-digit number, is held as its text instead.
type Outcome struct {
	approval.Outcome
	ResultText string `json:"result_text,omitzero"`
}

// Restored returns the facts with the arguments and the result as they were written.
func (f *Facts) Restored() *event.Body {
	body := f.Body
	if f.Request != nil {
		body.Request = f.Request.restored()
	}
	if f.Outcome != nil {
		outcome := f.Outcome.Outcome
		if f.Outcome.ResultText != "" {
			outcome.Result = jsontext.Value(f.Outcome.ResultText)
		}
		body.Outcome = &outcome
	}
	return &body
}

// Signer returns a compact JWS of payload, with typ in its header.
type Signer func(typ string, payload []byte) (string, error)

const receiptType = "argseal-receipt+json"

// seal is the payload of a receipt's signature.
type seal struct {
	Hash Hash `json:"receipt_hash"`
}

// Sign fills in what repeats the first event, and then signs the receipt.
func (r *Receipt) Sign(sign Signer) (err error) {
	r.Version, r.Signature = r.format(), ""
	if r.Call, r.Card, err = r.held(); err != nil {
		return err
	}
	unsigned, err := codec.Encode(r)
	if err != nil {
		return err
	}
	if err := (*jsontext.Value)(&unsigned).Canonicalize(); err != nil {
		return fmt.Errorf("sign a receipt: %w", err)
	}
	r.Signature, err = signJSON(sign, receiptType, &seal{sha256.Sum256(unsigned)})
	return err
}

// held returns the call and the card as the first event has them.
func (r *Receipt) held() (call, card jsontext.Value, err error) {
	type parts struct {
		Call jsontext.Value `json:"call"`
		Card jsontext.Value `json:"card"`
	}
	first, err := codec.Decode[struct {
		Request parts `json:"request"`
	}](r.Events[0].Body)
	if err != nil {
		return nil, nil, err
	}
	return first.Request.Call, first.Request.Card, nil
}

// format returns the oldest format whose verifiers check all that the receipt says.
func (r *Receipt) format() int {
	if len(r.Witnessed) > 0 {
		return 2
	}
	for i := range r.Events {
		e := &r.Events[i]
		body, err := e.facts()
		if err != nil || e.erased() || e.Names != nil || e.NamesHash != nil || body.Requirements != nil || body.Assurance != nil && body.Assurance.Permit != "" {
			return 2
		}
	}
	return 1
}
