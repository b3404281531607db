package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
)

// pointer names another user's approval that an approver was asked about.
type pointer struct {
	ID string `json:"id"`
	// Expires is the request's, in Unix seconds.
	Expires int64 `json:"expires"`
}

// received lists an approver's pointers in the order of their ids.
var received = records.Define[[]pointer]("received", records.BackedUp, records.Erased)

// An inbox keeps this many pointers to requests that have expired, and to all.
const (
	maxExpiredPointers = 200
	maxPointers        = 5000
)

// receive lists an approval in the inbox of the change's user, who is one of
// its approvers. It returns when their prompts may start.
func (c *change) receive(a *approval.Approval) (start time.Time, err error) {
	stored, err := received.Get(c.Change)
	if err != nil {
		return start, err
	}
	list := *stored
	i, known := slices.BinarySearchFunc(list, a.ID, func(p pointer, id string) int { return strings.Compare(p.ID, id) })
	if known {
		return c.Now(), nil
	}
	list = slices.Insert(list, i, pointer{a.ID, a.Request.Expires.Unix()})
	surplus := len(list) - maxExpiredPointers
	list = slices.DeleteFunc(list, func(p pointer) bool {
		surplus--
		return surplus >= 0 && p.Expires < c.Now().Unix()
	})
	list = list[max(0, len(list)-maxPointers):]
	last := slices.MaxFunc(list, func(a, b pointer) int { return cmp.Compare(a.Expires, b.Expires) })
	received.Put(c.Change, &list, time.Unix(last.Expires, 0).Add(c.service.parts.Config.Retention))
	return c.promptTurn(a.Request)
}

// turn is when an approver is prompted about a request of one user.
type turn struct {
	// User is a fingerprint, and At is in Unix milliseconds.
	User string `json:"user"`
	At   int64  `json:"at"`
}

var turns = records.Define[[]turn]("prompt-turns", records.NotBackedUp, records.Erased)

// usersAtOnce is how many users can each prompt one approver at the full rate.
const usersAtOnce = 6

// promptTurn spaces out an approver's prompts. One user gets limits.prompts_per_minute
// of them in a minute, and all users together several times that, so that one
// cannot use up the allowance of the others. A prompt over the limit waits.
func (c *change) promptTurn(r *approval.Request) (time.Time, error) {
	share := c.service.parts.Config.Limits.PromptsPerMinute
	stored, err := turns.Get(c.Change)
	if err != nil || share == 0 {
		return c.Now(), err
	}
	const minute = int64(time.Minute / time.Millisecond)
	own := turn{records.Fingerprint(r.User), c.Now().UnixMilli()}
	taken := slices.DeleteFunc(*stored, func(t turn) bool { return t.At <= own.At-minute })
	for ; own.At < r.Expires.UnixMilli() && len(taken) < maxPointers; own.At += minute {
		all, same := 0, 0
		for _, t := range taken {
			if t.At > own.At-minute && t.At <= own.At {
				if all++; t.User == own.User {
					same++
				}
			}
		}
		if same < share && all < share*usersAtOnce {
			taken = append(taken, own)
			last := slices.MaxFunc(taken, func(a, b turn) int { return cmp.Compare(a.At, b.At) })
			turns.Put(c.Change, &taken, time.UnixMilli(last.At+minute))
			return time.UnixMilli(own.At), nil
		}
	}
	return r.Expires, nil
}

// Received returns the approvals of other users that a person was asked about,
// newest first and each as [approval.Approval.For] gives it.
func (s *Service) Received(ctx context.Context, id string) (approvals []*approval.Approval, err error) {
	list, err := received.Read(ctx, s.parts.Records, id)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(*list) {
		a, _, err := s.GetAs(ctx, id, p.ID)
		if err == nil {
			approvals = append(approvals, a)
		} else if refusal.From(err) == nil {
			return nil, err
		}
	}
	return approvals, nil
}

// GetAs is Get for a person. An approval that is neither theirs nor one that
// they were asked about does not exist for them.
func (s *Service) GetAs(ctx context.Context, person, id string) (*approval.Approval, time.Time, error) {
	a, now, err := s.Get(ctx, id)
	if err == nil {
		a, err = s.viewFor(ctx, a, person)
	}
	return a, now, err
}

func (s *Service) viewFor(ctx context.Context, a *approval.Approval, person string) (*approval.Approval, error) {
	view := a.For(person)
	if view == nil {
		return nil, notFound()
	}
	if person == a.Request.User {
		return view, nil
	}
	profile, err := records.Profile.Read(ctx, s.parts.Records, person)
	if err == nil && !profile.HeldAt(a.Team.Find(person).Named) {
		err = notFound()
	}
	if err != nil {
		return nil, err
	}
	return view, nil
}
