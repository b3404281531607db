// Package receipt defines the proof of one approval, and checks it with nothing
// but the issuer's public keys. It also defines what the audit log hashes and
// signs, since a receipt is a piece of that log. It does no I/O.
package receipt

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records/codec"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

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
	// Checkpoint is the signed state of the log that the proofs lead to.
	Checkpoint string `json:"checkpoint"`
	// Signature covers all of the above.
	Signature string `json:"signature,omitzero"`
}

// Event is an entry of the log, with its proof of inclusion.
type Event struct {
	Index int64      `json:"index"`
	Time  string     `json:"time"`
	Type  event.Type `json:"type"`
	// Salt is in hex, and Body in canonical form.
	Salt string         `json:"salt"`
	Body jsontext.Value `json:"body"`
	// Withheld stands for facts that only the operator may read.
	Withheld *Hash  `json:"withheld_hash,omitzero"`
	Proof    []Hash `json:"proof"`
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
	r.Version, r.Signature = Version, ""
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

// Includes reports whether the event's proof leads to the checkpoint's root.
func (c *Checkpoint) Includes(approvalID string, e *Event) bool {
	at, err := time.Parse(TimeLayout, e.Time)
	salt, ok := parseSalt(e.Salt)
	if err != nil || !ok || at.Format(TimeLayout) != e.Time {
		return false
	}
	leaf := Leaf{Time: at, Type: e.Type, Approval: approvalID, Body: sha256.Sum256(append(salt, e.Body...))}
	if e.Withheld != nil {
		leaf.Withheld = *e.Withheld
	}
	proof := make(tlog.RecordProof, len(e.Proof))
	for i, hash := range e.Proof {
		proof[i] = tlog.Hash(hash)
	}
	return tlog.CheckRecord(proof, c.Size, tlog.Hash(c.Root), e.Index, leaf.Hash()) == nil
}
