package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records"
)

// turn is one request, or one batch, that an approver was prompted about.
type turn struct {
	Approval string `json:"approval"`
	// User is a fingerprint, and At is in Unix milliseconds.
	User string `json:"user"`
	At   int64  `json:"at"`
}

// turns lists an approver's turns of the last minute.
var turns = records.Define[[]turn]("prompt-turns", records.NotBackedUp, records.Erased)

const (
	// usersAtOnce is how many users can each prompt one approver at the full rate.
	usersAtOnce = 6
	// tryTurnAgain is how long a prompt that got no turn waits before it tries again.
	tryTurnAgain = 15 * time.Second
)

// takeTurn reports whether the change's user, who is an approver, may be prompted about a
// request now. One user's requests get limits.prompts_per_minute turns a minute, and all
// users together get several times that, so one user cannot use up the others' turns. No
// turn is reserved for later.
func (c *change) takeTurn(a *approval.Approval) (bool, error) {
	share := c.service.parts.Config.Limits.PromptsPerMinute
	if share == 0 {
		return true, nil
	}
	stored, err := turns.Get(c.Change)
	if err != nil {
		return false, err
	}
	own := turn{cmp.Or(a.Request.Batch, a.ID), records.Fingerprint(a.Request.User), c.Now().UnixMilli()}
	taken := slices.DeleteFunc(*stored, func(t turn) bool { return !withinLastMinute(t.At, c.Now()) })
	sameUser := 0
	for _, t := range taken {
		if t.Approval == own.Approval {
			return true, nil
		}
		if t.User == own.User {
			sameUser++
		}
	}
	if sameUser >= share || len(taken) >= share*usersAtOnce {
		return false, nil
	}
	taken = append(taken, own)
	turns.Put(c.Change, &taken, c.Now().Add(time.Minute))
	return true, nil
}

// turnWasUnused reports whether a request has ended with nothing sent to a person, and
// nothing on its way. p is nil if they have no record. A batch keeps its one turn, and the
// request's own user takes none.
func (c *change) turnWasUnused(a *approval.Approval, person string, p *approval.Approver) bool {
	if a.State == approval.Pending || a.InBatch || person == a.Request.User {
		return false
	}
	return p == nil || !slices.ContainsFunc(p.Deliveries, func(d approval.Delivery) bool {
		return d.Attempts > 0 || d.State == approval.Waiting && d.Due <= c.Now().UnixMilli()
	})
}

// returnTurns frees the turns that these people took for an approval.
func (s *Service) returnTurns(ctx context.Context, id string, people []string) error {
	return forEachAtOnce(ctx, len(people), func(ctx context.Context, i int) error {
		return s.change(ctx, people[i], func(c *change) error {
			stored, err := turns.Get(c.Change)
			if err != nil {
				return err
			}
			before := len(*stored)
			if left := slices.DeleteFunc(*stored, func(t turn) bool { return t.Approval == id }); len(left) < before {
				turns.Put(c.Change, &left, c.Now().Add(time.Minute))
			}
			return nil
		})
	})
}
