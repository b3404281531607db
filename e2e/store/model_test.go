package store_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
)

// request is one operation on an approval: approve, deny, poll, redeem, cancel or status.
// by is the person who answers, or the execution that redeems.
type request struct{ kind, by string }

// An answer is "ok", "replayed", a state, an error's code, or one of these.
const (
	unknown = "unknown"
	// voted is the answer to a yes that is not the last one.
	voted = "voted"
)

// In a state, by is the first of two voters, or the execution that redeemed.
type state struct {
	name, by string
	// voters is how many people must say yes: one or two.
	voters int
}

// apply is the whole specification: what one approval does and answers, if its
// operations come one at a time. It shares no code with the server.
func apply(s state, r request) (next state, answer string) {
	switch r.kind + " " + s.name {
	case "approve pending":
		if s.voters == 2 && (s.by == "" || s.by == r.by) {
			return state{"pending", r.by, 2}, voted
		}
		return state{name: "approved", voters: s.voters}, "ok"
	case "deny pending":
		return state{name: "denied"}, "ok"
	case "deny approved", "deny issued":
		// One of a team takes their vote back by saying no.
		if s.voters == 2 {
			return state{name: "denied"}, "ok"
		}
	case "poll pending":
		return s, "authorization_pending"
	case "poll approved":
		return state{name: "issued", voters: s.voters}, "ok"
	case "poll denied":
		return s, "access_denied"
	case "redeem issued":
		return state{name: "redeemed", by: r.by}, "ok"
	case "redeem cancelled", "redeem denied":
		return s, s.name
	case "cancel pending", "cancel approved", "cancel issued", "cancel cancelled":
		return state{name: "cancelled"}, "ok"
	case "redeem redeemed", "cancel redeemed":
		if r.by == s.by {
			return s, "replayed"
		}
		return s, "already_redeemed"
	}
	return s, map[string]string{"approve": "not_pending", "deny": "not_pending", "poll": "invalid_grant", "status": s.name}[r.kind]
}

// operation lets one with an unknown outcome take effect at any later time. If
// that is after all the others, it never did.
func operation(r request, answer string, sent, answered int64) porcupine.Operation {
	if answer == unknown {
		answered = math.MaxInt64
	}
	return porcupine.Operation{Input: r, Output: answer, Call: sent, Return: answered}
}

func linearizable(history []porcupine.Operation, voters int) bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return state{name: "pending", voters: voters} },
		Step: func(s, input, output any) (bool, any) {
			next, answer := apply(s.(state), input.(request))
			return output == unknown || output == answer, next
		},
	}, withoutRetries(history))
}

// withoutRetries keeps only the first of equal requests with unknown outcomes. No request
// changes the state twice, and the first may take effect whenever a later one may.
// The checker would try every subset of the retries that a long outage brings.
func withoutRetries(history []porcupine.Operation) []porcupine.Operation {
	bySending := slices.SortedFunc(slices.Values(history), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	open := map[request]bool{}
	return slices.DeleteFunc(bySending, func(op porcupine.Operation) bool {
		if op.Output != unknown {
			return false
		}
		r := op.Input.(request)
		retry := open[r]
		open[r] = true
		return retry
	})
}

func describe(history []porcupine.Operation) string {
	var lines []string
	for _, op := range history {
		lines = append(lines, fmt.Sprintf("%9d to %9d µs  %v: %v", op.Call, min(op.Return, 999_999_999), op.Input, op.Output))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestTheModelTellsGoodHistoriesFromBad(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"approve:ok poll:ok redeem:ok:a redeem:replayed:a redeem:already_redeemed:b": true,
		"approve:unknown poll:unknown poll:invalid_grant status:issued":              true,
		"approve:unknown status:pending":                                             true,

		"approve:voted:a approve:voted:a approve:ok:b poll:ok": true,

		strings.Repeat("approve:unknown poll:unknown ", 100) + "poll:ok":         true,
		strings.Repeat("approve:unknown poll:unknown ", 100) + "poll:ok poll:ok": false,
		"approve:voted:a approve:unknown:a approve:unknown:b poll:ok":            true,

		"approve:voted:a approve:ok:b poll:ok deny:ok:a redeem:ok:x": false,
		"approve:ok deny:ok":                         false,
		"approve:voted:a approve:ok:a":               false,
		"approve:voted:a approve:voted:b":            false,
		"approve:voted:a poll:ok":                    false,
		"approve:ok poll:ok poll:ok":                 false,
		"approve:ok poll:ok redeem:ok:a redeem:ok:b": false,
		"approve:ok poll:ok cancel:ok redeem:ok:a":   false,
		"approve:ok status:pending":                  false,
		"deny:ok approve:unknown poll:ok":            false,
		"approve:ok poll:invalid_grant":              false,
	} {
		var history []porcupine.Operation
		for i, step := range strings.Fields(text) {
			parts := strings.Split(step+":", ":")
			history = append(history, operation(request{parts[0], parts[2]}, parts[1], int64(2*i), int64(2*i+1)))
		}
		voters := 1
		if strings.Contains(text, voted) {
			voters = 2
		}
		if linearizable(history, voters) != want {
			t.Errorf("%s: linearizable is not %v", text, want)
		}
	}
}
