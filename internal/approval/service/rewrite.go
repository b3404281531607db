package service

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
)

// This file keeps each message with buttons true while votes come and go.

// followsReader reports whether a delivery is a message with buttons that changes while its
// request waits. That of a batch stays as it is until every call has its answer.
func followsReader(a *approval.Approval, d approval.Delivery) bool {
	return !a.InBatch && d.Buttons && d.Closes && d.State == approval.Sent
}

// rewriteOutdated is the part of a survey that rewrites the messages which no longer say
// how their readers stand.
func (s *Service) rewriteOutdated(
	ctx context.Context, a *approval.Approval, asked []*approval.Approver, people []surveyed,
) error {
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
			return followsReader(a, d) && d.Shows != standingOf(p.ID)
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
		if d := &p.Deliveries[i]; followsReader(a, *d) && d.Shows != standing {
			d.Shows = standing
			c.scheduleRewrite(a, p, d)
		}
	}
	c.saveApprover(a, p)
	return nil
}

// rewriteEnding closes an approval's messages with buttons anew, since what they say of
// its end no longer holds: the call has been denied after all, or its permit revoked.
func (c *change) rewriteEnding(ended *approval.Approval) error {
	carriers, err := c.carriersToClose(ended)
	for _, a := range carriers {
		a.LateChanges++
		c.closeEveryPrompt(a)
	}
	return err
}

func (c *change) scheduleRewrite(a *approval.Approval, p *approval.Approver, d *approval.Delivery) {
	detail := addressOf(a, p, d).String()
	if d.Shows != approval.Asking {
		// Equal jobs count as one, and two rewrites can fall in the same millisecond.
		detail += standingMark + string(d.Shows)
	}
	c.Schedule(jobFor(a, CloseQueue(d.Channel), c.Now().UnixMilli(), detail))
}
