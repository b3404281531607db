package sms

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/store"
)

// textsSent counts the texts of one UTC day.
var textsSent = records.Define[int]("texts_sent", records.BackedUp, records.Impersonal)

// sendWithinCap counts a text before it is sent, so that nodes which send at
// once cannot pass the daily cap together.
func (c *Channel) sendWithinCap(ctx context.Context, m *push.Message) (string, error) {
	if err := c.count(ctx, m.Time, 1); err != nil {
		if _, capped := errors.AsType[*push.Failure](err); !capped {
			err = driver.StoreFailure()
		}
		return "", err
	}
	ref, err := c.send(ctx, m)
	if failure, failed := errors.AsType[*push.Failure](err); failed && !failure.Unanswered {
		// A refused text is not billed. If this fails, the cap only comes sooner.
		_ = c.count(ctx, m.Time, -1)
	}
	return ref, err
}

func (c *Channel) count(ctx context.Context, day time.Time, change int) error {
	note := textsSent.For(day.UTC().Format(time.DateOnly))
	return c.host.Records.Change(ctx, store.Tenant, func(tx *records.Change) error {
		sent, err := note.Get(tx)
		if err != nil {
			return err
		}
		if *sent += change; change > 0 && *sent > c.config.DailyCap {
			return &push.Failure{
				Cause: push.Misconfigured, Reason: fmt.Sprintf("today's cap of %d texts is used up", c.config.DailyCap),
				Fix: "wait for midnight UTC, or raise channels.sms.daily_cap",
			}
		}
		note.Put(tx, sent, day.Add(48*time.Hour))
		return nil
	})
}
