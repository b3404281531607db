package dispatch

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/refusal"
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
	p, err := in.pressedPrompt(ctx, press)
	if err != nil {
		return err
	}
	if buttons, ok := in.channel.sender.(driver.Buttons); !ok || !buttons.OffersButtons(in.promptMessage(in.channel, p)) {
		return refusal.New(refusal.Forbidden, "this request cannot be answered with a button; open its card")
	}
	if first, err := in.Records.Once(ctx, in.channel.Name+" press "+press.ID, pressesFor); !first {
		return err
	}
	answer := &approval.Answer{Decision: press.Decision, Card: press.Digest, Via: in.channel.Name, Button: true}
	if _, err = in.Service.Decide(ctx, p.ID, answer); refusal.Is(err, refusal.NotPending) {
		// The message is being rewritten to say so.
		return nil
	}
	return err
}

// pressedPrompt returns the prompt on this channel whose approver made the
// press. It refuses a press by anybody else.
func (in inbound) pressedPrompt(ctx context.Context, press *driver.Press) (*prompt, error) {
	a, now, err := in.Service.Get(ctx, press.Approval)
	if err != nil {
		return nil, err
	}
	var outage error
	for i, delivery := range a.Deliveries {
		if delivery.Channel != in.channel.Name {
			continue
		}
		p := &prompt{a, i, now}
		addresses, err := in.currentAddresses(ctx, in.channel, p.approver())
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if theirs, err := press.By(ctx, address); err != nil {
				in.noteFailures(ctx, in.channel, p.approver(), outcomes{{failure: failureOf(err)}})
				outage = err
			} else if theirs {
				return p, nil
			}
		}
	}
	if outage != nil {
		return nil, outage
	}
	in.warnSeldom(in.channel, "refused a button press", "it was not made by a person who was prompted", "if it was, check that user's address on this channel")
	return nil, refusal.New(refusal.Forbidden, "only the person who is being asked can answer")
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
