package service

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// DeliveryConfirmed is a vendor's report that a prompt reached the device.
const DeliveryConfirmed event.Type = "delivery.confirmed"

// PromptQueue names the queue of a channel's prompts. A job's Subject is the
// approval, and its Detail the index of the delivery.
func PromptQueue(channel string) string { return "prompt/" + channel }

// CloseQueue names the queue that tells a channel of the end of the wait. Its
// jobs are shaped as those of [PromptQueue].
func CloseQueue(channel string) string { return "close/" + channel }

func promptJob(a *approval.Approval, i int) store.Job {
	d := a.Deliveries[i]
	return store.Job{Queue: PromptQueue(d.Channel), Due: d.Due, Subject: a.ID, Detail: strconv.Itoa(i)}
}

// plan returns one person's prompts. tool is nil for plain CIBA.
func (s *Service) plan(r *approval.Request, tool *policy.Entry, p *person.User, profile *person.Profile) []approval.Delivery {
	return s.parts.Router.Plan(r, s.parts.Config.ToolOf(tool), p, profile)
}

func (c *change) startDeliveries(a *approval.Approval, person string, plan []approval.Delivery) {
	for _, d := range plan {
		if d.State = approval.Waiting; person != a.Request.User {
			d.Approver = person
		}
		a.Deliveries = append(a.Deliveries, d)
		c.Schedule(promptJob(a, len(a.Deliveries)-1))
	}
}

// skipLaterDeliveries drops a person's prompts that are not due yet, or with ""
// everyone's. One that is due
// may be on its way, so its job stays and reports for itself.
func (c *change) skipLaterDeliveries(a *approval.Approval, person string) {
	for i, d := range a.Deliveries {
		if d.State == approval.Waiting && d.Due > c.Now().UnixMilli() && (person == "" || a.Recipient(i) == person) {
			c.Finish(promptJob(a, i))
			a.Deliveries[i].State = approval.Skipped
		}
	}
}

func (c *change) closeDeliveries(a *approval.Approval) {
	c.skipLaterDeliveries(a, "")
	for i, d := range a.Deliveries {
		// A try that was given up may have arrived all the same.
		if d.State == approval.Sent || d.State == approval.Skipped && d.Attempts > 0 {
			c.closeDelivery(a, i)
		}
	}
}

func (c *change) closeDelivery(a *approval.Approval, i int) {
	if d := a.Deliveries[i]; d.Closes {
		c.Schedule(store.Job{Queue: CloseQueue(d.Channel), Due: c.Now().UnixMilli(), Subject: a.ID, Detail: strconv.Itoa(i)})
	}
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
	// RetryIn is the wait before the next try; zero for a failure that will not pass.
	RetryIn time.Duration
}

// RecordAttempt finishes a prompt's job, and does what follows from its result.
func (s *Service) RecordAttempt(ctx context.Context, job store.Job, attempt Attempt) error {
	_, err := s.update(ctx, job.Subject, func(c *change, a *approval.Approval) error {
		i, err := strconv.Atoi(job.Detail)
		if err != nil || i < 0 || i >= len(a.Deliveries) {
			return fmt.Errorf("approval %s has no delivery %q", a.ID, job.Detail)
		}
		c.Finish(job)
		d := &a.Deliveries[i]
		if d.State != approval.Waiting || d.Due != job.Due {
			// Another node ran the same job, and has reported.
			return nil
		}
		d.State, d.Ref, d.Reached = attempt.State, attempt.Ref, attempt.Reached
		if attempt.State == approval.Failed {
			d.Attempts++
			return c.deliveryFailed(a, i, attempt)
		}
		if attempt.State == approval.Sent {
			d.Attempts++
			c.recordBy(a, a.Recipient(i), event.DeliverySent, event.Body{Delivery: &event.Delivery{Channel: d.Channel, Attempt: d.Attempts}})
		}
		// A skipped prompt is closed too: a node may have sent it and died.
		if a.State != approval.Pending {
			c.closeDelivery(a, i)
		}
		c.save(a)
		return nil
	})
	return err
}

// Fate is a vendor's later word on one try of a prompt.
type Fate struct {
	// Delivery is the prompt's index, and Try counts from 1.
	Delivery, Try int
	// Reason is empty if the message was delivered.
	Reason string
}

// RecordFate takes the first word on a prompt's latest try, and reports whether
// this was it. Any other changes nothing, so a vendor's report may be repeated.
func (s *Service) RecordFate(ctx context.Context, id string, fate Fate) (counted bool, err error) {
	_, err = s.update(ctx, id, func(c *change, a *approval.Approval) error {
		if counted = false; fate.Delivery < 0 || fate.Delivery >= len(a.Deliveries) {
			return nil
		}
		d := &a.Deliveries[fate.Delivery]
		// The report can overtake the record of the try.
		early := d.State == approval.Waiting && d.Attempts+1 == fate.Try
		if counted = early || d.State == approval.Sent && d.Attempts == fate.Try && !d.Confirmed; !counted {
			return nil
		}
		facts := event.Body{Delivery: &event.Delivery{Channel: d.Channel, Attempt: fate.Try}}
		if early {
			c.Finish(promptJob(a, fate.Delivery))
			d.State, d.Attempts = approval.Sent, fate.Try
			c.recordBy(a, a.Recipient(fate.Delivery), event.DeliverySent, facts)
		}
		if fate.Reason != "" {
			d.State = approval.Failed
			return c.deliveryFailed(a, fate.Delivery, Attempt{Reason: fate.Reason})
		}
		d.Confirmed = true
		c.save(a)
		c.recordBy(a, a.Recipient(fate.Delivery), DeliveryConfirmed, facts)
		return nil
	})
	return counted && err == nil, err
}

func (c *change) deliveryFailed(a *approval.Approval, i int, attempt Attempt) error {
	d := &a.Deliveries[i]
	needed := a.Awaits(i)
	if retry := c.Now().Add(attempt.RetryIn); needed && attempt.RetryIn > 0 && retry.Before(a.Request.Expires) {
		d.State, d.Due = approval.Waiting, max(retry.UnixMilli(), d.Due+1)
		c.Schedule(promptJob(a, i))
	}
	c.recordBy(a, a.Recipient(i), event.DeliveryFailed, event.Body{
		Reason: attempt.Reason, Delivery: &event.Delivery{Channel: d.Channel, Attempt: d.Attempts, Final: d.State == approval.Failed},
	})
	if d.State == approval.Failed && len(d.Reached) > 0 {
		d.State = approval.Sent
	}
	if needed && len(d.Reached) == 0 && (d.Attempts == 1 || d.State == approval.Failed) {
		c.startNextStep(a, d.Approver)
	}
	if a.State != approval.Pending {
		c.closeDelivery(a, i)
	}
	c.save(a)
	return c.endIfUnreachable(a)
}

// startNextStep brings forward the first step that has not begun.
func (c *change) startNextStep(a *approval.Approval, approver string) {
	now := c.Now().UnixMilli()
	later := func(d approval.Delivery) bool {
		return d.Approver == approver && d.State == approval.Waiting && d.Attempts == 0 && d.Due > now
	}
	first := slices.IndexFunc(a.Deliveries, later)
	for i, d := range a.Deliveries {
		if later(d) && d.Step == a.Deliveries[first].Step {
			c.Finish(promptJob(a, i))
			a.Deliveries[i].Due = now
			c.Schedule(promptJob(a, i))
		}
	}
}

// endIfUnreachable ends an approval that nothing can bring before the person.
// Not so for a client that may not learn who exists: it would learn just that.
func (c *change) endIfUnreachable(a *approval.Approval) error {
	if a.Team != nil {
		return c.recount(a)
	}
	hope := slices.ContainsFunc(a.Deliveries, func(d approval.Delivery) bool { return d.State != approval.Failed })
	if hope || a.State != approval.Pending || !a.Seen.IsZero() || a.Request.Concealed {
		return nil
	}
	profile, err := records.Profile.Get(c.Change)
	if err != nil || len(profile.Devices) > 0 {
		return err
	}
	return c.move(a, approval.Undeliverable, event.Body{Reason: "no channel could reach the person, who has no enrolled device"})
}
