package service

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

// DeliveryConfirmed is a vendor's report that a prompt reached the device.
const DeliveryConfirmed event.Type = "delivery.confirmed"

// Deliveries is what the dispatcher reads and records of prompts.
type Deliveries struct{ service *Service }

// Deliveries returns the service's side for the dispatcher.
func (s *Service) Deliveries() Deliveries { return Deliveries{s} }

// Prompt is one delivery, with the ballot of its recipient, who may no longer be
// allowed to read it.
type Prompt struct {
	// Ballot is, for a batch, that of its first call which still waits for them, if any does.
	*approval.Ballot
	// Carrier is the id of the approval that keeps the delivery.
	Carrier  string
	Delivery *approval.Delivery
	// Batch is nil for a call that came alone. Totals are those of its amounts.
	Batch  *approval.Batch
	Totals []card.Field
}

// Get returns one of an approval's deliveries. The error is a not_found refusal if
// the approval has passed its retention, or its recipient's data was erased.
func (d Deliveries) Get(ctx context.Context, id string, address DeliveryAddress) (*Prompt, error) {
	a, p, now, err := d.service.recipient(ctx, id, address)
	if err != nil {
		return nil, err
	}
	b, err := d.service.readBallot(ctx, a, p.ID, p, now)
	if err != nil {
		return nil, err
	}
	prompt := &Prompt{Ballot: b, Carrier: id, Delivery: p.Delivery(address.Number)}
	if !a.InBatch {
		return prompt, nil
	}
	prompt.Batch, err = d.service.Batch(ctx, id, p.ID)
	if err != nil {
		return prompt, refusal.Ignore(err)
	}
	prompt.Ballot = slices.Concat(prompt.Batch.Waiting(), prompt.Batch.Ballots)[0]
	prompt.Totals, err = d.service.Totals(ctx, prompt.Batch.Ballots)
	return prompt, err
}

// OnChannel returns the addresses of an approval's deliveries on one channel whose
// card is wanted. wanted is given the card's digest.
func (d Deliveries) OnChannel(
	ctx context.Context, id, channel string, wanted func(digest string) bool,
) ([]DeliveryAddress, error) {
	a, _, err := d.service.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	asked, err := d.service.Asked(ctx, a)
	var found []DeliveryAddress
	for _, p := range asked {
		_, digest := a.CardOf(p)
		for i := range p.Deliveries {
			// The digest spares asking the vendor about those who got another card.
			if p.Deliveries[i].Channel == channel && (a.Asked == 1 || a.InBatch || wanted(digest)) {
				found = append(found, addressOf(a, p, &p.Deliveries[i]))
			}
		}
	}
	return found, err
}

// onDelivery runs step on one delivery, and stores its recipient's record. step
// is not run if that record has gone. It is told whether the prompt is still needed.
func (c *change) onDelivery(
	a *approval.Approval, address DeliveryAddress,
	step func(p *approval.Approver, d *approval.Delivery, needed bool) (failed bool),
) error {
	p, err := readRecipient(c.Tx(), a, address)
	if p == nil {
		return err
	}
	d := p.Delivery(address.Number)
	waiting, err := c.promptsWanted(a)
	if err != nil {
		return err
	}
	failed := step(p, d, waiting && p.Needs(d) && (a.InBatch || a.VoteOf(p.ID) == nil))
	// A skipped or failed prompt is closed too: a node may have sent it and died.
	if !waiting && d.State != approval.Waiting {
		c.closeOnce(a, p, d)
	}
	c.saveApprover(a, p)
	if a.State == approval.Pending && followsReader(a, *d) && len(a.Votes) > 0 {
		// A vote may have made the message untrue while it was on its way.
		c.wantSurvey(a)
	}
	if failed {
		return c.checkDeadEnds(a)
	}
	return nil
}

// Attempt is how a prompt's job ended.
type Attempt struct {
	// State is Sent, Failed, or Skipped if the prompt was no longer needed.
	State approval.DeliveryState
	// Ref is the vendor's name for the message that was sent.
	Ref string
	// Reached is [approval.Delivery.Reached] after a failure.
	Reached []string
	// Reason says why it failed, with no address or secret in it.
	Reason string
	// OverQuota is [approval.Delivery.OverQuota].
	OverQuota bool
	// NotNamed is [approval.Delivery.NotNamed].
	NotNamed bool
	// RetryIn is the wait before the next try; zero for a failure that will not pass.
	RetryIn time.Duration
}

// RecordAttempt finishes a prompt's job, and does what follows from its result.
func (d Deliveries) RecordAttempt(ctx context.Context, job store.Job, attempt Attempt) error {
	var unprompted []string
	_, err := d.service.update(ctx, job.Subject, func(c *change, a *approval.Approval) error {
		unprompted = nil
		c.Finish(job)
		return c.onDelivery(a, ParseDeliveryAddress(job.Detail),
			func(p *approval.Approver, d *approval.Delivery, needed bool) bool {
				if d.State != approval.Waiting || d.Due != job.Due {
					// Another node ran the same job, and has reported.
					return false
				}
				d.State = attempt.State
				d.Ref = attempt.Ref
				d.Reached = attempt.Reached
				d.OverQuota = attempt.OverQuota
				d.NotNamed = attempt.NotNamed
				if attempt.State == approval.Skipped {
					if c.turnWasUnused(a, p.ID, p) {
						unprompted = []string{p.ID}
					}
					return false
				}
				d.Attempts++
				if attempt.State == approval.Failed {
					c.deliveryFailed(a, p, d, needed, attempt)
					return true
				}
				c.recordBy(a, p.ID, event.DeliverySent, deliveryEvent(d))
				return false
			})
	})
	if err != nil || unprompted == nil {
		return err
	}
	return d.service.returnTurns(ctx, job.Subject, unprompted)
}

func deliveryEvent(d *approval.Delivery) event.Body {
	return event.Body{Delivery: &event.Delivery{Channel: d.Channel, Attempt: d.Attempts}}
}

// Report is a vendor's later report on one try of a prompt.
type Report struct {
	// Delivery is the prompt's number, and Try counts from 1.
	Delivery, Try int
	// Reason is empty if the message was delivered.
	Reason string
}

// RecordReport records the first report on a prompt's latest try, and returns true. For
// any other report it changes nothing and returns false, so a vendor may repeat itself.
func (d Deliveries) RecordReport(ctx context.Context, id string, report Report) (bool, error) {
	counted := false
	_, err := d.service.update(ctx, id, func(c *change, a *approval.Approval) error {
		counted = false
		return c.onDelivery(a, DeliveryAddress{Number: report.Delivery},
			func(p *approval.Approver, d *approval.Delivery, needed bool) bool {
				// The report can overtake the record of the try.
				early := d.State == approval.Waiting && d.Attempts+1 == report.Try
				counted = early || d.State == approval.Sent && d.Attempts == report.Try && !d.Confirmed
				if !counted {
					return false
				}
				if early {
					c.Finish(promptJob(a, p, d))
					d.State, d.Attempts = approval.Sent, report.Try
					c.recordBy(a, p.ID, event.DeliverySent, deliveryEvent(d))
				}
				if report.Reason != "" {
					d.State = approval.Failed
					c.deliveryFailed(a, p, d, needed, Attempt{Reason: report.Reason})
					return true
				}
				d.Confirmed = true
				c.recordBy(a, p.ID, DeliveryConfirmed, deliveryEvent(d))
				return false
			})
	})
	return counted && err == nil, err
}

// deliveryFailed records a failed try, and schedules another if one is worth it.
func (c *change) deliveryFailed(
	a *approval.Approval, p *approval.Approver, d *approval.Delivery, needed bool, attempt Attempt,
) {
	retry := c.Now().Add(attempt.RetryIn)
	if needed && attempt.RetryIn > 0 && retry.Before(a.Request.Expires) {
		d.State = approval.Waiting
		d.Due = max(retry.UnixMilli(), d.Due+1)
		c.Schedule(promptJob(a, p, d))
	}
	body := deliveryEvent(d)
	body.Reason = attempt.Reason
	body.Delivery.Final = d.State == approval.Failed
	c.recordBy(a, p.ID, event.DeliveryFailed, body)
	if d.State == approval.Failed && len(d.Reached) > 0 {
		d.State = approval.Sent
	}
	if needed && len(d.Reached) == 0 && (d.Attempts == 1 || d.State == approval.Failed) {
		c.startNextStep(a, p)
	}
}

// startNextStep brings forward the first step of a person's routing that has not begun.
func (c *change) startNextStep(a *approval.Approval, p *approval.Approver) {
	now := c.Now().UnixMilli()
	later := func(d approval.Delivery) bool { return d.State == approval.Waiting && d.Attempts == 0 && d.Due > now }
	first := slices.IndexFunc(p.Deliveries, later)
	if first < 0 {
		return
	}
	step := p.Deliveries[first].Step
	for i := range p.Deliveries {
		if d := &p.Deliveries[i]; later(*d) && d.Step == step {
			c.Finish(promptJob(a, p, d))
			d.Due = now
			c.Schedule(promptJob(a, p, d))
		}
	}
}
