package dispatch

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
)

// pressesFor is how long a press is remembered. It outlasts the five minutes,
// either way, in which a vendor's signature is good.
const pressesFor = 11 * time.Minute

// Mount adds the routes that the channels' vendors post to.
func (d *Dispatcher) Mount(mux *http.ServeMux) {
	for _, ch := range d.channels {
		if receiver, ok := ch.sender.(driver.Receiver); ok {
			for pattern, handler := range receiver.Routes() {
				mux.Handle(pattern, handler.Serve(d.Log))
			}
		}
	}
}

// inbound is the [driver.Inbound] of one channel.
type inbound struct {
	*Dispatcher
	channel *channel
}

// Press is the one path from a button, on any channel, into the service.
func (in inbound) Press(ctx context.Context, press *driver.Press) error {
	p, _, err := in.pressedPrompt(ctx, press)
	if err != nil {
		return err
	}
	// A no needs no more than the link would.
	buttons, ok := in.channel.sender.(driver.Buttons)
	if press.Decision != approval.Deny && (!ok || !buttons.OffersButtons(in.promptMessage(in.channel, p))) {
		return refusal.New(refusal.Forbidden, "this request cannot be answered with a button; open its card")
	}
	if first, err := in.firstTime(ctx, press); !first {
		return err
	}
	if press.Revoke {
		return in.Service.RevokePermit(ctx, p.approver(), p.ID, "user")
	}
	answer := &approval.Answer{Approver: p.approver(), Permit: press.Permit, Decision: press.Decision, Card: press.Digest, Via: in.channel.Name, Button: true}
	if _, digest := p.card(); len(press.Digest) >= driver.ShortDigest && strings.HasPrefix(digest, press.Digest) {
		answer.Card = digest
	}
	if _, err = in.Service.Decide(ctx, p.ID, answer); refusal.Is(err, refusal.NotPending) {
		// The message is being rewritten to say so.
		return nil
	}
	return err
}

func (in inbound) Show(ctx context.Context, press *driver.Press) (*push.Message, error) {
	p, address, err := in.pressedPrompt(ctx, press)
	if err != nil || p.State != approval.Pending {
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

// pressedPrompt returns the prompt on this channel whose approver made the
// press, and their address. It refuses a press by anybody else.
func (in inbound) pressedPrompt(ctx context.Context, press *driver.Press) (p *prompt, address string, err error) {
	a, now, err := in.Service.Get(ctx, press.Approval)
	if err != nil {
		return nil, "", err
	}
	var outage error
	for i, delivery := range a.Deliveries {
		p := promptOf(a, i, now)
		// The digest spares asking the vendor about those who got another card.
		if p == nil || delivery.Channel != in.channel.Name || a.Team != nil && p.Request.CardDigest != press.Digest {
			continue
		}
		addresses, err := in.currentAddresses(ctx, in.channel, p.approver())
		if err != nil {
			return nil, "", err
		}
		for _, address := range addresses {
			if theirs, err := press.By(ctx, address); err != nil {
				in.noteFailures(ctx, in.channel, p.approver(), outcomes{{failure: failureOf(err)}})
				outage = err
			} else if theirs {
				return p, address, nil
			}
		}
	}
	if outage != nil {
		return nil, "", outage
	}
	in.warnSeldom(in.channel, "refused a button press", "it was not made by a person who was prompted", "if it was, check that user's address on this channel")
	return nil, "", refusal.New(refusal.Forbidden, "only the person who is being asked can answer")
}

func (in inbound) Unsigned(err error, fix string) error {
	in.warnSeldom(in.channel, "refused a callback", err.Error(), "if it was the vendor's, "+fix)
	return refusal.New(refusal.Forbidden, "%v", err)
}

func (in inbound) Report(ctx context.Context, report *driver.Report) error {
	p, err := in.load(ctx, report.Approval, strconv.Itoa(report.Delivery))
	if p == nil || p.delivery().Channel != in.channel.Name || p.delivery().Ref != "" && p.delivery().Ref != report.Ref {
		return err
	}
	fate := service.Fate{Delivery: p.index, Try: report.Try}
	if report.Failure != nil {
		fate.Reason = report.Failure.Reason
	}
	counted, err := in.Service.RecordFate(ctx, p.ID, fate)
	if counted && report.Failure != nil {
		in.noteFailures(ctx, in.channel, p.approver(), outcomes{{to: report.To, failure: report.Failure}})
	}
	return err
}
