package dispatch

import (
	"context"
	"fmt"
	"time"

	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/store"
)

// textsSent counts the texts of one UTC day.
var textsSent = records.Define[int]("texts_sent", records.BackedUp, records.Impersonal)

// capped bounds a day's texts. Each is counted before it is sent, so that
// nodes which send at once cannot pass the cap together.
type capped struct {
	dispatcher *Dispatcher
	sender     push.Channel
	most       int
}

func (d *Dispatcher) capped(sender push.Channel, most int) push.Channel {
	if most == 0 {
		return sender
	}
	return &capped{d, sender, most}
}

func (c *capped) Send(ctx context.Context, m *push.Message) (string, error) {
	if err := c.count(ctx, m.Time, 1); err != nil {
		return "", err
	}
	ref, err := c.sender.Send(ctx, m)
	if err != nil && !failureOf(err).Unanswered {
		// A refused text is not billed. If this fails, the cap only comes sooner.
		_ = c.count(ctx, m.Time, -1)
	}
	return ref, err
}

func (c *capped) count(ctx context.Context, day time.Time, change int) error {
	note := textsSent.For(day.UTC().Format(time.DateOnly))
	return c.dispatcher.Records.Change(ctx, store.Tenant, func(tx *records.Change) error {
		sent, err := note.Get(tx)
		if err != nil {
			return err
		}
		if *sent += change; change > 0 && *sent > c.most {
			return &push.Failure{
				Cause: push.Misconfigured, Reason: fmt.Sprintf("today's cap of %d texts is used up", c.most),
				Fix: "wait for midnight UTC, or raise channels.sms.daily_cap",
			}
		}
		note.Put(tx, sent, day.Add(48*time.Hour))
		return nil
	})
}
