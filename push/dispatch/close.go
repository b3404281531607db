package dispatch

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/store"
)

// closePrompt is the job that withdraws a prompt, or rewrites a message with buttons.
func (d *Dispatcher) closePrompt(ctx context.Context, job store.Job) error {
	address := service.ParseDeliveryAddress(followUpOf(job).name)
	p, err := d.load(ctx, job.Subject, address)
	for err == nil {
		if err := d.tryClose(ctx, job, p); err != nil || p == nil || !p.Delivery.Buttons {
			return err
		}
		// A later rewrite may have overtaken this one, and the message must end up as that left it.
		sent := p.Delivery.Shows
		p, err = d.load(ctx, job.Subject, address)
		if p == nil || p.Delivery.Shows == sent {
			break
		}
	}
	return err
}

// tryClose makes one try of that job. p is nil if the approval has gone.
func (d *Dispatcher) tryClose(ctx context.Context, job store.Job, p *service.Prompt) error {
	var ch *channel
	// Someone who was never sent the card, and may not read it now, must not learn of it from its withdrawal.
	if p != nil && (p.Delivery.Attempts > 0 || p.MayRead()) {
		ch = d.channels[p.Delivery.Channel]
	}
	if ch == nil || !ch.takes(push.Closed) {
		return d.Records.Finish(ctx, job)
	}
	addresses, err := d.currentAddresses(ctx, ch, p)
	if err != nil {
		return err
	}
	var permits []approval.Permit
	if p.Permitted {
		permits, err = d.Service.Permits(ctx, p.Request.User)
		if err != nil {
			return err
		}
	}
	permitLasts := slices.ContainsFunc(permits, func(permit approval.Permit) bool { return permit.ID == p.ID })
	m := d.closedMessage(ch, p, permitLasts)
	if p.State == approval.Pending {
		m = d.standingMessage(ch, p, m)
	}
	if permitLasts && p.Delivery.Buttons {
		// The button that revokes the permit may take the place of the one that granted it.
		driver.OutlastDoubleTap(ctx)
	}
	f := followUpOf(job)
	f.owner = p.Request.User
	return d.tryFollowUp(ctx, f, ch, m, addresses)
}

// standingMessage returns what takes the place of a prompt whose request is still
// pending. closed is the message for someone whose yes is counted.
func (d *Dispatcher) standingMessage(ch *channel, p *service.Prompt, closed *push.Message) *push.Message {
	words := d.catalogs.For(closed.Words.Locale)
	switch standing := p.Delivery.Shows; {
	case standing == approval.NoLongerAsked, !p.MayRead():
		closed.Words.Body = words.Text("prompt.closed.no_longer_asked")
	case standing == approval.Asking:
		prompt := d.promptMessage(ch, p)
		prompt.Reopens, prompt.Ref = true, closed.Ref
		return prompt
	case standing != approval.Counted:
		closed.Words.Body = words.Text("pages.way."+string(standing), "client", closed.Card.Client)
		closed.MayDeny = true
	}
	return closed
}
