package service

import (
	"cmp"
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// Linked is the approval to which a link leads.
type Linked struct {
	*approval.Approval
	// Channel is the one that the link was sent on.
	Channel string
	// Approves is set if that channel's link may approve by itself.
	Approves bool
	Now      time.Time
}

// OpenLink returns what a link's secret leads to. It changes nothing.
func (s *Service) OpenLink(ctx context.Context, secret string) (Linked, error) {
	id, delivery, ok := s.parts.Secrets.OpenLink(secret)
	if !ok {
		return Linked{}, notFound()
	}
	a, at, err := s.Get(ctx, id)
	if err != nil {
		return Linked{}, err
	}
	if delivery >= len(a.Deliveries) {
		return Linked{}, notFound()
	}
	channel := a.Deliveries[delivery].Channel
	if s.parts.Secrets.IsPrivateLink(secret) {
		channel += approval.ViaPrivateLink
	}
	return Linked{a, channel, s.parts.Router.LinkApproves(channel), at}, nil
}

// Decide applies a person's answer. Every page, app and button ends here. From
// the inbox or an app, a denial also withdraws an approval not yet redeemed.
// With a refusal, it still returns the approval if there is one.
func (s *Service) Decide(ctx context.Context, id string, answer *approval.Answer) (*approval.Approval, error) {
	return s.advance(ctx, id, func(c *change, a *approval.Approval, profile *person.Profile) error {
		linkApproves := s.parts.Router.LinkApproves(answer.Via) && profile.TrustsLink(a.Request.Created)
		setting := approval.Setting{Now: c.Now(), LinkApproves: linkApproves, Code: s.parts.Secrets.ShortCode(a)}
		body := event.Body{Answer: answer}
		if answer.Proof != nil {
			setting.Device = profile.Device(answer.Proof.Device)
			body.Device = event.DeviceOf(setting.Device)
		}
		if answer.Signed() {
			body.Issuer = s.parts.Config.Issuer
		}
		assurance, err := a.Judge(answer, setting)
		if err == nil && answer.Signed() && setting.Device.Kind == person.Passkey {
			if !setting.Device.Advance(answer.Proof.Counter) {
				err = refusal.New(refusal.DeviceRefused, "this passkey's counter went backwards, as a copied key's would; use another device, and tell your administrator")
			} else if answer.Proof.Counter != 0 {
				records.Profile.Put(c.Change, profile, time.Time{})
			}
		}
		switch {
		case err != nil:
			return c.refuseAnswer(a, body, refusal.From(err))
		case assurance != nil:
			a.Assurance, body.Assurance = assurance, assurance
			return c.move(a, approval.Approved, body)
		}
		if err := c.move(a, approval.Denied, body); err != nil || answer.Decision != approval.Report {
			return err
		}
		return c.mute(a)
	})
}

// refuseAnswer records only what counts against the approval. Those counts are
// bounded, so a link cannot be used to flood the log.
func (c *change) refuseAnswer(a *approval.Approval, body event.Body, refused *refusal.Error) error {
	body.Error, body.Reason = string(refused.Code), refused.Description
	switch {
	case a.State != approval.Pending:
	case refused.Code == refusal.WrongCode && body.Answer.Code != "":
		a.WrongCodes++
		return cmp.Or(c.countFailure(a, event.DecisionRefused, body), records.CommitAndFail(refused))
	case body.Answer.Signed() && (refused.Code == refusal.NeedsVerification || refused.Code == refusal.DeviceRefused):
		a.FailedChecks++
		return cmp.Or(c.countFailure(a, event.CheckFailed, body), records.CommitAndFail(refused))
	}
	return records.CommitAndFail(refused)
}

func (c *change) countFailure(a *approval.Approval, kind event.Type, body event.Body) error {
	c.recordFor(a, kind, body)
	if a.FailedChecks >= approval.MaxFailedChecks || a.WrongCodes >= approval.MaxWrongCodes {
		return c.move(a, approval.Unverified, event.Body{Reason: "too many failed tries"})
	}
	c.save(a)
	return nil
}

func (c *change) mute(a *approval.Approval) error {
	t, err := c.throttle(a.Request.Client)
	if err != nil {
		return err
	}
	t.MutedUntil = c.Now().Add(mutedFor)
	t.save()
	c.recordFor(a, event.ClientReported, event.Body{Actor: "user", Reason: "the person did not ask for this; the client is muted for them for 20 minutes"})
	return nil
}

// FailCheck records a passkey check that failed or was dismissed. reason says
// what went wrong.
func (s *Service) FailCheck(ctx context.Context, id string, view approval.View, reason string) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *change, a *approval.Approval) error {
		if err := a.Answerable(view.Card); err != nil {
			return records.CommitAndFail(err)
		}
		a.FailedChecks++
		return c.countFailure(a, event.CheckFailed, event.Body{Answer: view.Recorded(), Reason: reason})
	})
}

// See records that the card was on the person's screen, and stops further
// prompts.
func (s *Service) See(ctx context.Context, id string, view approval.View) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *change, a *approval.Approval) error {
		if err := a.Answerable(view.Card); err != nil || !a.Seen.IsZero() {
			return records.CommitAndFail(err)
		}
		a.Seen = c.Now()
		c.skipLaterDeliveries(a)
		c.save(a)
		c.recordFor(a, event.CardSeen, event.Body{Answer: view.Recorded()})
		return nil
	})
}
