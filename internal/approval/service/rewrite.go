package service

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
)

// This file keeps each message with buttons true while votes come and go.

// isRewritable reports whether a delivery is a message with buttons that can be changed.
func isRewritable(d approval.Delivery) bool { return d.Buttons && d.Closes && d.State == approval.Sent }

// rewriteOutdated is the part of a survey that rewrites the messages which no longer say
// how their readers stand. That of a batch stays as it is until every call has its answer.
func (s *Service) rewriteOutdated(
	ctx context.Context, a *approval.Approval, asked []*approval.Approver, people []surveyed,
) error {
	if a.InBatch {
		return nil
	}
	named := map[string]*approval.Ballot{}
	for _, p := range people {
		named[p.Approver.ID] = p.Ballot
	}
	standingOf := func(id string) approval.Standing {
		if b := named[id]; b != nil {
			return b.Standing()
		}
		return approval.NoLongerAsked
	}
	outdated := slices.DeleteFunc(slices.Clone(asked), func(p *approval.Approver) bool {
		return !slices.ContainsFunc(p.Deliveries, func(d approval.Delivery) bool {
			return isRewritable(d) && d.Shows != standingOf(p.ID)
		})
	})
	for some := range slices.Chunk(outdated, peopleAtOnce) {
		_, err := s.update(ctx, a.ID, func(c *change, latest *approval.Approval) error {
			if latest.State != approval.Pending || latest.Survey.Wanted != a.Survey.Wanted {
				// The end of the wait, or the next survey, rewrites them.
				return nil
			}
			for _, p := range some {
				if err := c.showStanding(latest, p.ID, standingOf(p.ID)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// showStanding rewrites each of a person's messages with buttons that says something else.
func (c *change) showStanding(a *approval.Approval, person string, standing approval.Standing) error {
	p, err := readApprover(c.Tx(), a, person)
	if p == nil {
		return err
	}
	for i := range p.Deliveries {
		if d := &p.Deliveries[i]; isRewritable(*d) && d.Shows != standing {
			d.Shows = standing
			c.scheduleRewrite(a, p, d)
		}
	}
	c.saveApprover(a, p)
	return nil
}

// rewriteAfterLateDenial is part of the move that denies an approved call. The messages
// with buttons have said that it was approved, and are closed anew.
func (c *change) rewriteAfterLateDenial(denied *approval.Approval) error {
	carriers, err := c.carriersToClose(denied)
	for _, a := range carriers {
		a.LateDenials++
		c.closeEveryPrompt(a)
	}
	return err
}

// rewriteAfterRevocation takes the button that revokes a permit off the messages that granted it.
func (c *change) rewriteAfterRevocation(granted *approval.Approval) {
	user := granted.User()
	for _, d := range user.Deliveries {
		if isRewritable(d) && !granted.InBatch {
			c.scheduleRewrite(granted, user, &d)
		}
	}
}

func (c *change) scheduleRewrite(a *approval.Approval, p *approval.Approver, d *approval.Delivery) {
	detail := addressOf(a, p, d).String()
	if d.Shows != approval.Asking {
		// Equal jobs count as one, and two rewrites can fall in the same millisecond.
		detail += standingMark + string(d.Shows)
	}
	c.Schedule(jobFor(a, CloseQueue(d.Channel), c.Now().UnixMilli(), detail))
}
