package audit

import (
	"crypto/rand"

	"github.com/go-json-experiment/json"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/store"
)

// draft turns a committed event into a sealed one.
func draft(committed *store.Event) Event {
	e := Event{Time: committed.Time, Type: event.Type(committed.Type), Approval: committed.Approval}
	shown, withheld := object{}, object{}
	err := json.Unmarshal(committed.Body, &shown, encoding)
	if err == nil && e.Approval != "" {
		withhold(e.Type, shown, withheld)
		keepNumbersExact(shown)
	}
	body := encode(shown)
	if err != nil || body.Canonicalize() != nil {
		// One odd event must not hold up all that follow.
		body = encode(event.Body{Details: map[string]string{"unreadable": string(committed.Body)}})
	}
	e.body = salted(body)
	if len(withheld) > 0 {
		e.withheld = salted(encode(withheld))
	}
	return e
}

func salted(text []byte) []byte {
	salt := make([]byte, receipt.SaltSize, receipt.SaltSize+len(text))
	rand.Read(salt)
	return append(salt, text...)
}

// withhold takes out of an approval's event what could name an address: the
// sender's own, a vendor's words on a failure, and free-form details.
func withhold(kind event.Type, shown, withheld object) {
	shown.move("details", withheld)
	if kind == event.DeliveryFailed {
		shown.move("reason", withheld)
	}
	if answer := shown.object("answer"); answer.move("address", withheld) {
		shown["answer"] = encode(answer)
	}
}

// keepNumbersExact keeps as text any arguments or result that the log's
// canonical form, or a reader's JSON library, would change.
func keepNumbersExact(body object) {
	request := body.object("request")
	if call := request.object("call"); call["args"] != nil && !binding.FitsFloats(call["args"]) {
		call.quote("args")
		request["call"] = encode(call)
		body["request"] = encode(request)
	}
	if outcome := body.object("outcome"); outcome["result"] != nil {
		if _, err := binding.Canonical(body["outcome"]); err != nil || !binding.FitsFloats(body["outcome"]) {
			outcome.quote("result")
			body["outcome"] = encode(outcome)
		}
	}
}
