package dispatch

import (
	"context"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/store"
)

// prompt is one of an approval's deliveries, as it stands now.
type prompt struct {
	*approval.Approval
	index int
	now   time.Time
}

func (p *prompt) delivery() *approval.Delivery { return &p.Deliveries[p.index] }

// approver returns the id of the person whom the prompt is for. Nothing else in
// this package decides that.
func (p *prompt) approver() string { return p.Request.Approver() }

// card returns the card that the approver is shown, and its digest. Its locale
// is the language of the whole message. Nothing else in this package picks a card.
func (p *prompt) card() (shown *card.Card, digest string) {
	return p.Request.Card, p.Request.CardDigest
}

// load returns nil if the approval has passed its retention.
func (d *Dispatcher) load(ctx context.Context, id, delivery string) (*prompt, error) {
	a, now, err := d.Service.Get(ctx, id)
	if err != nil && !refusal.Is(err, refusal.NotFound) {
		return nil, err
	}
	i, err := strconv.Atoi(delivery)
	if a == nil || err != nil || i < 0 || i >= len(a.Deliveries) {
		return nil, nil
	}
	return promptOf(a, i, now), nil
}

// promptOf returns a delivery with the approval as its recipient has it, or nil
// if that person's data has been erased.
func promptOf(a *approval.Approval, delivery int, now time.Time) *prompt {
	if a = a.For(a.Recipient(delivery)); a == nil {
		return nil
	}
	return &prompt{a, delivery, now}
}

// sendPrompt is the job that makes one try of one delivery.
func (d *Dispatcher) sendPrompt(ctx context.Context, job store.Job) error {
	p, err := d.load(ctx, job.Subject, job.Detail)
	if err != nil {
		return err
	}
	if p == nil {
		return d.Records.Finish(ctx, job)
	}
	delivery := p.delivery()
	// The first step is owed in full, even if one of its prompts was seen at once.
	needless := !p.Awaits(p.index) && (delivery.Step > 0 || delivery.Attempts > 0 || p.AssuranceOf(p.approver()) != nil)
	if p.State != approval.Pending || needless || delivery.State != approval.Waiting || delivery.Due != job.Due {
		return d.Service.RecordAttempt(ctx, job, service.Attempt{State: approval.Skipped})
	}
	ch := d.channels[delivery.Channel]
	addresses, whyNone, err := d.destination(ctx, ch, p)
	if err != nil {
		return err
	}
	if addresses = without(addresses, delivery.Reached); len(addresses) == 0 {
		// A newer config may have the channel or the address.
		if err := d.Service.CheckCurrent(ctx); err != nil {
			return err
		}
		return d.Service.RecordAttempt(ctx, job, service.Attempt{State: approval.Failed, Reason: whyNone, Reached: delivery.Reached})
	}
	results := d.send(ctx, ch, d.promptMessage(ch, p), addresses)
	if err := ctx.Err(); err != nil {
		// The server is stopping, which is no failure of the channel.
		return err
	}
	d.noteFailures(ctx, ch, p.approver(), results)
	return d.Service.RecordAttempt(ctx, job, results.attempt(delivery))
}

// destination returns where to send a prompt, and what to record if that is nowhere.
func (d *Dispatcher) destination(ctx context.Context, ch *channel, p *prompt) (addresses []string, whyNone string, err error) {
	if ch == nil {
		return nil, "the channel is no longer set up", nil
	}
	if paused, err := d.paused(ctx, ch.Name); paused || err != nil {
		return nil, "the channel is paused", err
	}
	addresses, err = d.currentAddresses(ctx, ch, p)
	return addresses, "the person no longer has an address on this channel", err
}

// attempt counts a prompt as sent if an address has taken it, and no other is
// worth a further try.
func (all outcomes) attempt(delivery *approval.Delivery) service.Attempt {
	failure := all.decisive()
	if failure == nil {
		if len(all) == 1 && len(delivery.Reached) == 0 {
			return service.Attempt{State: approval.Sent, Ref: all[0].ref}
		}
		return service.Attempt{State: approval.Sent}
	}
	reached := all.reached(delivery.Reached)
	if len(reached) > 0 && failure.Cause != push.Temporary {
		return service.Attempt{State: approval.Sent}
	}
	return service.Attempt{State: approval.Failed, Reason: failure.Reason, Reached: reached, RetryIn: retryIn(failure, delivery.Attempts+1)}
}
