package dispatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/service"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/store"
)

func (d *Dispatcher) message(kind push.Kind, a *approval.Approval, i int, now time.Time) *push.Message {
	r := a.Request
	m := &push.Message{Kind: kind, ID: "msg_" + a.ID + "_" + strconv.Itoa(i), User: r.User, Time: now, Expires: r.Expires, Approval: a.ID,
		Card: push.Card{Digest: r.CardDigest, Client: r.Card.Client, Title: r.Card.Title, BindingMessage: r.Card.Message}}
	if kind == push.Prompt {
		m.URL = d.Service.Link(a.ID, i)
	} else {
		m.ID, m.Status = m.ID+"_closed", string(a.State)
		if a.Grant != nil {
			m.Status = string(approval.Approved)
		}
	}
	return m
}

func (d *Dispatcher) prompt(ctx context.Context, job store.Job) error {
	a, now, err := d.Service.Get(ctx, job.Subject)
	if refusal.Is(err, refusal.NotFound) {
		return d.Service.Finish(ctx, job)
	} else if err != nil {
		return err
	}
	i, _ := strconv.Atoi(job.Detail)
	delivery := a.Deliveries[i]
	ch := d.channels[delivery.Channel]
	attempt := service.Attempt{State: approval.Sent}
	switch {
	case a.State != approval.Pending || delivery.State != approval.Waiting || delivery.Due != job.Due:
		attempt.State = approval.Skipped
	case ch == nil:
		attempt = service.Attempt{State: approval.Failed, Reason: "the channel is no longer set up"}
	default:
		sending, stop := context.WithTimeout(ctx, ch.Timeout)
		defer stop()
		attempt.Ref, err = ch.sender.Send(sending, d.message(push.Prompt, a, i, now))
		if failure, failed := errors.AsType[*push.Failure](err); failed {
			attempt = service.Attempt{State: approval.Failed, Reason: failure.Reason}
			if failure.Cause == push.Passing {
				attempt.RetryIn = failure.RetryAfter + time.Second/2 + rand.N(time.Second<<min(delivery.Attempts, 5))
			}
		}
	}
	return d.Service.RecordAttempt(ctx, job, attempt)
}

func (d *Dispatcher) close(ctx context.Context, job store.Job) error {
	a, now, err := d.Service.Get(ctx, job.Subject)
	if refusal.Is(err, refusal.NotFound) {
		return d.Service.Finish(ctx, job)
	} else if err != nil {
		return err
	}
	i, _ := strconv.Atoi(job.Detail)
	if ch := d.channels[a.Deliveries[i].Channel]; ch != nil {
		sending, stop := context.WithTimeout(ctx, ch.Timeout)
		defer stop()
		if _, err := ch.sender.Send(sending, d.message(push.Closed, a, i, now)); err != nil {
			d.Log.Warn("could not withdraw a prompt", "channel", ch.name, "error", err)
		}
	}
	return d.Service.Finish(ctx, job)
}
