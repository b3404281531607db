package service

import (
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
)

// conversation lists the open approvals of one tool in one conversation.
type conversation struct {
	Approvals []string `json:"approvals"`
}

var conversations = records.Define[conversation]("conversation", records.NotBackedUp, records.Erased)

// supersede ends the approvals that a corrects, and returns the id of one of them.
func (c *change) supersede(q *admission, a *approval.Approval) (replaced string, err error) {
	if replaced, err = c.supersedeInConversation(q, a); err != nil || q.Supersedes == "" || q.Supersedes == a.ID {
		return replaced, err
	}
	old, kept, err := c.loadIfKept(q.Supersedes)
	switch {
	case err != nil:
		return "", err
	case !kept || old.Request.Client != q.Client.ID || old.Request.User != c.User():
		return "", refusal.New(refusal.InvalidRequest, "supersedes must be the approval_id of an earlier request by this client for this user")
	case old.State == approval.Redeemed:
		return "", refusal.New(refusal.AlreadyRedeemed, "the call that this would correct has already run; tell the person, and ask for a separate call if one is needed")
	}
	return old.ID, c.replace(old, a)
}

func (c *change) supersedeInConversation(q *admission, a *approval.Approval) (replaced string, err error) {
	r := a.Request
	if q.Context == nil || q.Context.ConversationID == "" || r.Call == nil || r.Card == nil || q.ruling.Tool.Parallel {
		return "", nil
	}
	note := conversations.For(records.Fingerprint(r.Client, q.Context.ConversationID, r.Call.Tool))
	earlier, err := note.Get(c.Change)
	if err != nil {
		return "", err
	}
	open := conversation{Approvals: []string{a.ID}}
	for _, id := range earlier.Approvals {
		old, kept, err := c.loadIfKept(id)
		switch {
		case err != nil:
			return "", err
		case !kept || !old.Open() || id == a.ID:
		case old.Request.Call.Same(r.Call):
			open.Approvals = append(open.Approvals, id)
		default:
			replaced = id
			if err := c.replace(old, a); err != nil {
				return "", err
			}
		}
	}
	cfg := c.service.parts.Config
	note.Put(c.Change, &open, c.Now().Add(cfg.LongestExpiry+2*cfg.TokenTTL))
	return replaced, nil
}

func (c *change) replace(old, by *approval.Approval) error {
	if !approval.Superseded.Follows(old.State) {
		return nil
	}
	return c.move(old, approval.Superseded, event.Body{Related: by.ID})
}
