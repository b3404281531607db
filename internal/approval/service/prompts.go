package service

import (
	"context"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/store"
)

// This file schedules the jobs that send and withdraw a person's prompts.

// PromptQueue names the queue of a channel's prompts. A job's Subject is the
// approval, and its Detail a [DeliveryAddress].
func PromptQueue(channel string) string { return "prompt/" + channel }

// CloseQueue names the queue that tells a channel of the end of the wait, and rewrites
// its messages with buttons. Its jobs are shaped as those of [PromptQueue].
func CloseQueue(channel string) string { return "close/" + channel }

// DeliveryAddress names one of an approval's deliveries.
type DeliveryAddress struct {
	Number int
	// Key is the recipient's [approverKey]. It is optional, and spares a look at the roster.
	Key string
}

func (d DeliveryAddress) String() string {
	if d.Key == "" {
		return strconv.Itoa(d.Number)
	}
	return strconv.Itoa(d.Number) + "/" + d.Key
}

// standingMark follows the address in the job of a rewrite, before the standing that it is for.
const standingMark = "#"

// ParseDeliveryAddress reads the address in a job's Detail. Anything else names no delivery.
func ParseDeliveryAddress(text string) DeliveryAddress {
	text, _, _ = strings.Cut(text, standingMark)
	digits, key, _ := strings.Cut(text, "/")
	number, err := strconv.Atoi(digits)
	if err != nil {
		number = -1
	}
	return DeliveryAddress{number, key}
}

func addressOf(a *approval.Approval, p *approval.Approver, d *approval.Delivery) DeliveryAddress {
	if indexInFirst(a, p.ID) >= 0 {
		return DeliveryAddress{Number: d.Number}
	}
	return DeliveryAddress{d.Number, approverKey(a.ID, p.ID)}
}

func promptJob(a *approval.Approval, p *approval.Approver, d *approval.Delivery) store.Job {
	return jobFor(a, PromptQueue(d.Channel), d.Due, addressOf(a, p, d).String())
}

// schedulePrompt schedules a new delivery. If it goes out at once, the router is
// handed the ballot, and reads nothing back.
func (c *change) schedulePrompt(b *approval.Ballot, d *approval.Delivery) {
	job := promptJob(b.Approval, b.Approver, d)
	if b.InBatch {
		// The message needs the batch's other calls too.
		c.Schedule(job)
		return
	}
	router, number := c.service.parts.Router, d.Number
	c.HandOver(job, func(ctx context.Context, job store.Job) error {
		return router.Send(ctx, job, &Prompt{Ballot: b, Carrier: b.ID, Delivery: b.Approver.Delivery(number)})
	})
}

// skipLaterPrompts drops a person's prompts that are not due yet, and reports whether
// there were any. One that is due may be on its way, so its job stays and reports for itself.
func (c *change) skipLaterPrompts(a *approval.Approval, p *approval.Approver) (changed bool) {
	for i := range p.Deliveries {
		d := &p.Deliveries[i]
		if d.State == approval.Waiting && d.Due > c.Now().UnixMilli() {
			c.Finish(promptJob(a, p, d))
			d.State = approval.Skipped
			changed = true
		}
	}
	return changed
}

// closePrompts withdraws a person's prompts once the wait has ended, and reports
// whether their record has changed.
func (c *change) closePrompts(a *approval.Approval, p *approval.Approver) (changed bool) {
	changed = c.skipLaterPrompts(a, p)
	for i := range p.Deliveries {
		d := &p.Deliveries[i]
		// A try that was given up may have arrived all the same.
		if d.State == approval.Sent || d.State == approval.Skipped && d.Attempts > 0 {
			changed = c.closeOnce(a, p, d) || changed
		}
	}
	return changed
}

// closeOnce tells a delivery's channel that the wait has ended, unless it has been told.
// A message with buttons says how it ended, so it is told again if that has changed.
func (c *change) closeOnce(a *approval.Approval, p *approval.Approver, d *approval.Delivery) (changed bool) {
	outdated := d.Buttons && d.Shows != a.FinalStanding()
	if !d.Closes || d.Closed && !outdated {
		return false
	}
	d.Closed = true
	if d.Buttons {
		d.Shows = a.FinalStanding()
	}
	c.scheduleRewrite(a, p, d)
	return true
}
