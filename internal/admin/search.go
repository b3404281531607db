package admin

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/refusal"
)

// ApprovalPage is a part of a search's result, newest first.
type ApprovalPage struct {
	Approvals []Summary `json:"approvals"`
	// Next is the Before of the following page, or 0 at the end. A page can be
	// short, or empty, and not be the last: one search reads only so far.
	Next int64 `json:"next,omitzero"`
}

// Approvals searches the audit log. With a state, it finds those that are in it
// now, by when they entered it; otherwise it goes by when they were asked.
func (o *Operations) Approvals(ctx context.Context, f Filter) (ApprovalPage, error) {
	// An approval has at most four moves, so this many fill a page.
	const moves = 8 * pageSize
	q := o.query(ctx, f)
	q.Type, q.Own = "approval", true
	found, err := o.parts.Audit.Search(ctx, q, f.Before, moves)
	page := ApprovalPage{Next: found.Next}
	for i := range found.Events {
		if len(page.Approvals) == pageSize {
			page.Next = found.Events[i-1].Index
			break
		}
		s, err := o.listedAt(ctx, &found.Events[i], q.State)
		if err != nil && refusal.From(err) == nil {
			return page, err
		}
		if s != nil {
			page.Approvals = append(page.Approvals, *s)
		}
	}
	return page, err
}

// listedAt returns the approval of a move, if that is the one move by which a
// search for the state lists it.
func (o *Operations) listedAt(ctx context.Context, move *audit.Event, state approval.State) (*Summary, error) {
	if state == "" {
		if body, err := move.Body(); err != nil || body.Request == nil {
			return nil, err
		}
	}
	var s Summary
	switch live, _, err := o.parts.Service.Get(ctx, move.Approval); {
	case err == nil:
		s = summarise(live.ID, live.State, live.Request)
	case refusal.From(err) == nil, state == approval.Pending, state == approval.Approved:
		// What has left the working set waits for nothing.
		return nil, err
	default:
		past, err := o.recorded(ctx, move.Approval)
		if err != nil {
			return nil, err
		}
		s = past.Summary
	}
	if state != "" && s.Status != state {
		return nil, nil
	}
	return &s, nil
}

// Latest returns up to limit of a user's approvals from the working set, newest
// first. Unlike a search, it is quick however long the log is.
func (o *Operations) Latest(ctx context.Context, user string, limit int) (latest []Summary, err error) {
	err = o.parts.Service.EachOf(ctx, user, func(a *approval.Approval) (bool, error) {
		latest = append(latest, summarise(a.ID, a.State, a.Request))
		return len(latest) < limit, nil
	})
	return latest, err
}
