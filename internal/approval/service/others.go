package service

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/person"
)

// toolCalls lists, oldest first, the latest approvals with a card that a user had
// for one tool. If the tool has `about`, each thing has a list of its own.
var toolCalls = records.Define[[]string]("tool-calls", records.NotBackedUp, records.Erased)

const maxToolCalls = 8

func (q *admission) toolCalls() records.Note[[]string] {
	return toolCalls.For(records.Fingerprint(q.Call.Tool, q.about))
}

// otherCall reports whether a call of the same tool is open or has just run,
// apart from those that the request replaces.
func (c *change) otherCall(q *admission, profile *person.Profile, replaced []*approval.Approval) (bool, error) {
	if q.Call == nil || q.request.Needs.Tier == tier.None {
		return false, nil
	}
	ids, err := q.toolCalls().Get(c.Change)
	if err != nil {
		return false, err
	}
	q.otherCalls = *ids
	for i, id := range slices.Backward(*ids) {
		old, kept, err := c.loadIfKept(id)
		switch {
		case err != nil:
			return false, err
		case !kept || !profile.HeldAt(old.Request.Created) || !old.Open() && (old.State != approval.Redeemed || !c.Now().Before(old.Changed.Add(remembered))):
			q.otherCalls = slices.Concat(q.otherCalls[:i], q.otherCalls[i+1:])
		case id == q.Supersedes || slices.ContainsFunc(replaced, func(a *approval.Approval) bool { return a.ID == id }):
		case q.request.Needs.Tier == tier.Voice && old.Request.Client != q.Client.ID:
			// The client hears the narration, and may not learn what other clients do.
		default:
			return true, nil
		}
	}
	return false, nil
}

// listToolCall adds a new approval to what otherCall left of the list.
func (c *change) listToolCall(q *admission, a *approval.Approval) {
	if a.Request.Call != nil && a.Request.Card != nil {
		ids := slices.Concat(q.otherCalls[max(0, len(q.otherCalls)-maxToolCalls+1):], []string{a.ID})
		q.toolCalls().Put(c.Change, &ids, c.lastOpen().Add(remembered))
	}
}

// otherCallHints remembers whether the last card of a user and tool warned of
// another call. Cards are rendered on that guess, and again if it was wrong.
type otherCallHints struct {
	seed  maphash.Seed
	slots [4096]atomic.Bool
}

func (h *otherCallHints) of(r *approval.Request) *atomic.Bool {
	return &h.slots[maphash.Comparable(h.seed, [2]string{r.User, r.Tool()})%uint64(len(h.slots))]
}
