package dispatch

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/store"
)

// pressesFor is how long a press is remembered. It outlasts the five minutes,
// either way, in which a vendor's signature is good.
const pressesFor = 11 * time.Minute

// Press is the one path from a button, on any channel, into the service.
func (in inbound) Press(ctx context.Context, press *driver.Press) error {
	p, _, err := in.pressedPrompt(ctx, press)
	if err != nil {
		return err
	}
	if !in.offers(p, press) {
		return refusal.New(refusal.Forbidden, "this request cannot be answered with a button; open its card")
	}
	if first, err := in.firstTime(ctx, press); !first {
		return err
	}
	if press.Verb == driver.Revoke {
		return in.revoke(ctx, p)
	}
	answer := &approval.Answer{
		Approver: p.approver(), Decision: approval.Approve, Permit: press.Verb == driver.Permit,
		Card: press.Digest, Via: in.channel.Name, Button: true,
	}
	if press.Verb == driver.Deny {
		answer.Decision = approval.Deny
	}
	if p.shownBy(press) {
		_, answer.Card = p.card()
	}
	if _, err = in.Service.Decide(ctx, p.ID, answer); refusal.Is(err, refusal.NotPending) {
		// The message is being rewritten to say so.
		return nil
	}
	return err
}

// offers reports whether the prompt has the button that was pressed. A no and a
// revocation grant nothing, so they need no more than the right person.
func (in inbound) offers(p *prompt, press *driver.Press) bool {
	m := in.promptMessage(in.channel, p)
	if press.Withdrawals != nil && *press.Withdrawals != m.Withdrawals {
		return false
	}
	switch press.Verb {
	case driver.Deny:
		return true
	case driver.Revoke:
		return p.Permitted
	case driver.Approve, driver.Permit:
		buttons, ok := in.channel.sender.(driver.Buttons)
		return ok && buttons.OffersButtons(m) && (press.Verb == driver.Approve || len(m.Card.Permit) > 0)
	}
	return false
}

// revoke ends a permit, and has each message that offers to do so rewritten.
func (in inbound) revoke(ctx context.Context, p *prompt) error {
	if err := in.Service.RevokePermit(ctx, p.approver(), p.ID, "user"); err != nil {
		return err
	}
	return in.Records.Change(ctx, p.Request.User, func(c *records.Change) error {
		for i, d := range p.Deliveries {
			if d.Buttons && d.State == approval.Sent {
				c.Schedule(store.Job{Queue: service.CloseQueue(d.Channel), Due: c.Now().UnixMilli(), Subject: p.ID, Detail: strconv.Itoa(i)})
			}
		}
		return nil
	})
}

func (in inbound) Show(ctx context.Context, press *driver.Press) (*push.Message, error) {
	p, address, err := in.pressedPrompt(ctx, press)
	if err != nil || p.State != approval.Pending || p.AssuranceOf(p.approver()) != nil {
		return nil, err
	}
	if first, err := in.firstTime(ctx, press); !first {
		return nil, err
	}
	m := in.promptMessage(in.channel, p)
	if m.To = address; in.channel.privateLinksApprove() {
		m.URL = in.Secrets.PrivateLink(p.ID, p.index)
	}
	return m, nil
}

func (in inbound) firstTime(ctx context.Context, press *driver.Press) (bool, error) {
	if press.ID == "" {
		return true, nil
	}
	return in.Records.Once(ctx, in.channel.Name+" press "+press.ID, pressesFor)
}

// shownBy reports whether a press names this prompt's card.
func (p *prompt) shownBy(press *driver.Press) bool {
	_, digest := p.card()
	return len(press.Digest) >= driver.ShortDigest && strings.HasPrefix(digest, press.Digest)
}

// pressedPrompt returns the prompt on this channel whose approver made the
// press, and their address. It refuses a press by anybody else.
func (in inbound) pressedPrompt(ctx context.Context, press *driver.Press) (p *prompt, address string, err error) {
	a, now, err := in.Service.Get(ctx, press.Approval)
	if err != nil {
		return nil, "", err
	}
	var outage error
	first := min(max(press.Delivery, 0), len(a.Deliveries))
	for n := range a.Deliveries {
		p := promptOf(a, (first+n)%len(a.Deliveries), now)
		// The digest spares asking the vendor about those who got another card.
		if p == nil || p.delivery().Channel != in.channel.Name || a.Team != nil && !p.shownBy(press) {
			continue
		}
		addresses, err := in.currentAddresses(ctx, in.channel, p)
		if err != nil {
			return nil, "", err
		}
		for _, address := range addresses {
			if theirs, err := press.By(ctx, address); theirs {
				return p, address, nil
			} else if err != nil {
				in.noteFailures(ctx, in.channel, p.approver(), outcomes{{failure: failureOf(err)}})
				outage = err
			}
		}
	}
	if outage != nil {
		return nil, "", outage
	}
	in.warnSeldom(in.channel, "refused a button press", "it was not made by a person who was prompted", "if it was, check that user's address on this channel")
	return nil, "", refusal.New(refusal.Forbidden, "only the person who is being asked can answer")
}
