package dispatch

import (
	"context"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/notice"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/store"
)

// The events of a notice on one channel.
const (
	NoticeSent   event.Type = "notice.sent"
	NoticeFailed event.Type = "notice.failed"
)

// errand is the job of a message that no approval waits for: a withdrawal or a
// notice. It has no record but the job, whose Detail holds the errand's name
// and then, after spaces, the tries so far and the addresses reached.
type errand struct {
	job     store.Job
	name    string
	tries   int
	reached []string
}

func errandOf(job store.Job) *errand {
	fields := strings.Split(job.Detail, " ")
	e := &errand{job: job, name: fields[0]}
	if len(fields) > 1 {
		e.tries, _ = strconv.Atoi(fields[1])
		e.reached = fields[2:]
	}
	return e
}

// run makes one try, and then ends the errand or schedules the next.
func (d *Dispatcher) run(ctx context.Context, e *errand, ch *channel, m *push.Message, addresses []string) error {
	if addresses = without(addresses, e.reached); len(addresses) == 0 || !m.Time.Before(m.Expires) {
		return d.Records.Finish(ctx, e.job)
	}
	paused, err := d.paused(ctx, ch.name)
	if err != nil {
		return err
	}
	results := outcomes{{failure: &push.Failure{Reason: "the channel is paused", RetryAfter: longestWait}}}
	if !paused {
		results = d.send(ctx, ch, m, addresses)
		if err := ctx.Err(); err != nil {
			return err
		}
		d.learn(ctx, ch, m.User, results)
		e.tries++
	}
	return d.Records.Change(ctx, m.User, func(c *records.Change) error {
		c.Finish(e.job)
		failure, reached := results.pressing(), results.reached(e.reached)
		wait := retryIn(failure, max(e.tries, 1))
		again := wait > 0 && c.Now().Add(wait).Before(m.Expires)
		if again {
			next := e.job
			next.Due, next.Detail = c.Now().Add(wait).UnixMilli(), strings.Join(append([]string{e.name, strconv.Itoa(e.tries)}, reached...), " ")
			c.Schedule(next)
		}
		if m.Kind == push.Notice && (!paused || !again) {
			kind, body := NoticeSent, event.Body{Delivery: &event.Delivery{Channel: ch.name, Attempt: e.tries}, Details: map[string]string{"notice": m.Topic}}
			if again || len(reached) == 0 {
				kind, body.Reason, body.Delivery.Final = NoticeFailed, failure.Reason, !again
			}
			c.Record(kind, body)
		}
		return nil
	})
}

// close is the job that withdraws a prompt.
func (d *Dispatcher) close(ctx context.Context, job store.Job) error {
	e := errandOf(job)
	p, err := d.load(ctx, job.Subject, e.name)
	if err != nil {
		return err
	}
	var ch *channel
	if p != nil {
		ch = d.channels[p.delivery().Channel]
	}
	if ch == nil || !ch.carries(push.Closed) {
		return d.Records.Finish(ctx, job)
	}
	addresses, err := d.whereabouts(ctx, ch, p.Request.User)
	if err != nil {
		return err
	}
	return d.run(ctx, e, ch, d.closedMessage(p), addresses)
}

// notice is the job that sends a notice. The first, whose name is the notice's
// alone, leaves one for each channel. Routing and preferences do not narrow
// that: whoever took over the account may have set them.
func (d *Dispatcher) notice(ctx context.Context, job store.Job) error {
	e := errandOf(job)
	id, name, perChannel := strings.Cut(e.name, "/")
	if !perChannel {
		return d.spread(ctx, job)
	}
	notice, err := notice.Unsent.For(id).Read(ctx, d.Records, job.Subject)
	if err != nil {
		return err
	}
	ch := d.channels[name]
	if ch == nil || notice.Kind == "" {
		return d.Records.Finish(ctx, job)
	}
	now, err := d.Records.Now(ctx)
	if err != nil {
		return err
	}
	addresses, err := d.addressesOf(ctx, ch, &notice.User)
	if err != nil {
		return err
	}
	return d.run(ctx, e, ch, d.noticeMessage(id, notice, now), addresses)
}

func (d *Dispatcher) spread(ctx context.Context, job store.Job) error {
	return d.Records.Change(ctx, job.Subject, func(c *records.Change) error {
		c.Finish(job)
		for name, ch := range d.channels {
			if ch.carries(push.Notice) {
				c.Schedule(store.Job{Queue: job.Queue, Due: job.Due, Subject: job.Subject, Detail: job.Detail + "/" + name})
			}
		}
		return nil
	})
}
