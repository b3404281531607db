package service

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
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
	id, delivery, ok := s.open(linkHandle, secret)
	if !ok {
		return Linked{}, notFound()
	}
	a, at, err := s.Get(ctx, id)
	if err != nil {
		return Linked{}, err
	}
	if int(delivery[0]) >= len(a.Deliveries) {
		return Linked{}, notFound()
	}
	channel := a.Deliveries[delivery[0]].Channel
	return Linked{a, channel, s.parts.Router.LinkApproves(channel), at}, nil
}

// Decide applies a person's answer. Every page, app and button ends here. From
// the inbox or an app, a denial also withdraws an approval not yet redeemed.
// With a refusal, it still returns the approval if there is one.
func (s *Service) Decide(ctx context.Context, id string, answer *approval.Answer) (*approval.Approval, error) {
	return s.advance(ctx, id, func(c *Change, a *approval.Approval, profile *person.Profile) error {
		setting := approval.Setting{Now: c.Now(), LinkApproves: s.parts.Router.LinkApproves(answer.Via), Code: s.ShortCode(a)}
		body := event.Body{Answer: answer}
		if answer.Proof != nil {
			setting.Device = profile.Device(answer.Proof.Device)
			body.Device = DeviceFacts(setting.Device)
		}
		if answer.Signed() {
			body.Issuer = s.parts.Config.Issuer
		}
		grant, err := a.Judge(answer, setting)
		if err == nil && answer.Signed() && setting.Device.Kind == person.Passkey {
			if !setting.Device.Advance(answer.Proof.Counter) {
				err = refusal.New(refusal.DeviceRefused, "this passkey's counter went backwards, as a copied key's would; use another device, and tell your administrator")
			} else if answer.Proof.Counter != 0 {
				Profile.Put(c, profile, time.Time{})
			}
		}
		switch {
		case err != nil:
			return c.refuseAnswer(a, body, refusal.From(err))
		case grant != nil:
			a.Grant, body.Grant = grant, grant
			return c.move(a, approval.Approved, body)
		}
		if err := c.move(a, approval.Denied, body); err != nil || answer.Decision != approval.Report {
			return err
		}
		return c.mute(a)
	})
}

// DeviceFacts returns what events record of a device; nil for none.
func DeviceFacts(d *person.Device) *event.Device {
	if d == nil {
		return nil
	}
	return &event.Device{ID: d.ID, Kind: string(d.Kind), Name: d.Name, Enrolled: d.Enrolled, Verifies: d.Verifies}
}

// refuseAnswer records only what counts against the approval. Those counts are
// bounded, so a link cannot be used to flood the log.
func (c *Change) refuseAnswer(a *approval.Approval, body event.Body, refused *refusal.Error) error {
	_ = c.Refuse(refused)
	body.Error, body.Reason = string(refused.Code), refused.Description
	switch {
	case a.State != approval.Pending:
	case refused.Code == refusal.WrongCode && body.Answer.Code != "":
		a.WrongCodes++
		return c.countFailure(a, event.DecisionRefused, body)
	case body.Answer.Signed() && (refused.Code == refusal.NeedsVerification || refused.Code == refusal.DeviceRefused):
		a.FailedChecks++
		return c.countFailure(a, event.CheckFailed, body)
	}
	return nil
}

func (c *Change) countFailure(a *approval.Approval, kind event.Type, body event.Body) error {
	c.recordFor(a, kind, body)
	if a.FailedChecks >= approval.MaxFailedChecks || a.WrongCodes >= approval.MaxWrongCodes {
		return c.move(a, approval.Unverified, event.Body{Reason: "too many failed tries"})
	}
	c.save(a)
	return nil
}

func (c *Change) mute(a *approval.Approval) error {
	t, err := c.throttle(a.Request.Client)
	if err != nil {
		return err
	}
	t.MutedUntil = c.Now().Add(mutedFor)
	t.save()
	c.recordFor(a, event.ClientReported, event.Body{Actor: "user", Reason: "the person did not ask for this; the client is muted for them for 20 minutes"})
	return nil
}

// FailCheck records a passkey check that failed or was dismissed. answer says
// on which card and from where, and reason says what went wrong.
func (s *Service) FailCheck(ctx context.Context, id string, answer *approval.Answer, reason string) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *Change, a *approval.Approval) error {
		if err := a.Answerable(answer.Card); err != nil {
			return c.Refuse(err)
		}
		a.FailedChecks++
		return c.countFailure(a, event.CheckFailed, event.Body{Answer: answer, Reason: reason})
	})
}

// See records that the card was on the person's screen, and stops further
// prompts. answer says which card and where.
func (s *Service) See(ctx context.Context, id string, answer *approval.Answer) (*approval.Approval, error) {
	return s.update(ctx, id, func(c *Change, a *approval.Approval) error {
		if err := a.Answerable(answer.Card); err != nil || !a.Seen.IsZero() {
			return c.Refuse(err)
		}
		a.Seen = c.Now()
		c.skipLaterDeliveries(a)
		c.save(a)
		c.recordFor(a, event.CardSeen, event.Body{Answer: answer})
		return nil
	})
}
