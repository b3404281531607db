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

// followUp is the job of a message that no approval waits for: a withdrawal or a
// notice. It has no record but the job, whose Detail holds the follow-up's name
// and then, after spaces, the tries so far and the addresses reached.
type followUp struct {
	job store.Job
	// owner is the user on whose shard the job is, who need not be the one that it tells.
	owner   string
	name    string
	tries   int
	reached []string
}

func followUpOf(job store.Job) *followUp {
	fields := strings.Split(job.Detail, " ")
	f := &followUp{job: job, name: fields[0]}
	if len(fields) > 1 {
		f.tries, _ = strconv.Atoi(fields[1])
		f.reached = fields[2:]
	}
	return f
}

// tryFollowUp makes one try, and then ends the follow-up or schedules the next.
func (d *Dispatcher) tryFollowUp(
	ctx context.Context, f *followUp, ch *channel, m *push.Message, addresses []string,
) error {
	addresses = without(addresses, f.reached)
	if len(addresses) == 0 || !m.Time.Before(m.Expires) {
		return d.Records.Finish(ctx, f.job)
	}
	paused, err := d.paused(ctx, ch.Name)
	if err != nil {
		return err
	}
	results := outcomes{{failure: &push.Failure{Reason: event.ChannelPaused, RetryAfter: longestWait}}}
	if !paused {
		results = d.send(ctx, ch, m, addresses)
		if err := ctx.Err(); err != nil {
			return err
		}
		d.noteFailures(ctx, ch, m.User, results)
		f.tries++
	}
	return d.Records.Change(ctx, f.owner, func(c *records.Change) error {
		c.Finish(f.job)
		failure := results.decisive()
		reached := results.reached(f.reached)
		wait := retryIn(failure, max(f.tries, 1))
		again := wait > 0 && c.Now().Add(wait).Before(m.Expires)
		if again {
			next := f.job
			next.Due = c.Now().Add(wait).UnixMilli()
			next.Detail = strings.Join(append([]string{f.name, strconv.Itoa(f.tries)}, reached...), " ")
			c.Schedule(next)
		}
		if m.Kind == push.Notice && (!paused || !again) {
			kind := NoticeSent
			body := event.Body{
				Delivery: &event.Delivery{Channel: ch.Name, Attempt: f.tries},
				Details:  map[string]string{"notice": m.Topic},
			}
			if again || len(reached) == 0 {
				kind = NoticeFailed
				body.Reason = failure.Reason
				body.Delivery.Final = !again
			}
			c.Record(kind, body)
		}
		return nil
	})
}

// sendNotice is the job that sends a notice. Its first run schedules one job for each
// channel. Routing and preferences do not narrow that, since whoever took over the
// account may have set them.
func (d *Dispatcher) sendNotice(ctx context.Context, job store.Job) error {
	f := followUpOf(job)
	id, name, perChannel := strings.Cut(f.name, "/")
	if !perChannel {
		return d.fanOut(ctx, job)
	}
	f.owner = job.Subject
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
	profile, err := records.Profile.Read(ctx, d.Records, notice.User.ID)
	if err != nil {
		return err
	}
	return d.tryFollowUp(ctx, f, ch, d.noticeMessage(id, notice, now), ch.addresses(&notice.User, profile))
}

func (d *Dispatcher) fanOut(ctx context.Context, job store.Job) error {
	return d.Records.Change(ctx, job.Subject, func(c *records.Change) error {
		c.Finish(job)
		for name, ch := range d.channels {
			if ch.takes(push.Notice) {
				c.Schedule(store.Job{
					Queue:   job.Queue,
					Due:     job.Due,
					Subject: job.Subject,
					Detail:  job.Detail + "/" + name,
				})
			}
		}
		return nil
	})
}
