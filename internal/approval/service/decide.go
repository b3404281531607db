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
	// Approval is as [approval.Approval.For] gives it for the link's approver.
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
	if a, err = s.viewFor(ctx, a, a.Recipient(delivery)); err != nil {
		return Linked{}, err
	}
	if s.parts.Secrets.IsPrivateLink(secret) {
		channel += approval.ViaPrivateLink
	}
	return Linked{a, channel, s.parts.Router.LinkApproves(channel), at}, nil
}

// Decide applies a person's answer. Every page, app and button ends here. It
// returns the approval as that person has it, also with a refusal if it can.
func (s *Service) Decide(ctx context.Context, id string, answer *approval.Answer) (*approval.Approval, error) {
	r, err := s.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	who := cmp.Or(answer.Approver, r.User)
	// The key's counter is on its owner's shard, which is another for anyone but the user.
	var cloned error
	if who != r.User && answer.Signed() {
		if cloned = s.change(ctx, who, func(c *change) error { return c.advanceCounter(answer.Proof) }); cloned != nil && refusal.From(cloned) == nil {
			return nil, cloned
		}
	}
	unreadable := answer.TidyReason()
	a, err := s.advanceFor(ctx, id, who, func(c *change, a *approval.Approval, own standing) error {
		view := a.For(who)
		switch {
		case view == nil:
			return records.CommitAndFail(notFound())
		case unreadable != nil:
			return records.CommitAndFail(unreadable)
		case who != r.User && len(own.roles) == 0:
			return records.CommitAndFail(cmp.Or(view.Answerable(answer.Card), error(refusal.New(refusal.Forbidden, "you are no longer among those who may answer this request"))))
		}
		assurance, body, err := s.judge(c, view, answer, own.profile)
		if err == nil && answer.Signed() {
			if err = cloned; who == r.User {
				err = c.advanceCounter(answer.Proof)
			}
		}
		if refused := refusal.From(err); refused != nil {
			return c.refuseAnswer(a, who, body, refused)
		}
		if err != nil {
			return err
		}
		if view.Request.CardDigest != r.CardDigest {
			body.Card = view.Request.Card
		}
		if assurance != nil {
			return c.approve(a, who, assurance, body)
		}
		return c.deny(a, who, body)
	})
	return viewOf(a, who), err
}

func viewOf(a *approval.Approval, person string) *approval.Approval {
	if a == nil {
		return nil
	}
	return a.For(cmp.Or(person, a.Request.User))
}

// judge returns the verdict on an answer, and what to record of it.
func (s *Service) judge(c *change, view *approval.Approval, answer *approval.Answer, profile *person.Profile) (*approval.Assurance, event.Body, error) {
	linkApproves := s.parts.Router.LinkApproves(answer.Via) && profile.TrustsLink(view.PromptedAt())
	setting := approval.Setting{Now: c.Now(), LinkApproves: linkApproves, Code: s.parts.Secrets.ShortCode(view)}
	body := event.Body{Answer: answer}
	if answer.Proof != nil {
		setting.Device = profile.Device(answer.Proof.Device)
		body.Device = event.DeviceOf(setting.Device)
	}
	if answer.Signed() {
		body.Issuer = s.parts.Config.Issuer
	}
	assurance, err := view.Judge(answer, setting)
	return assurance, body, err
}

// advanceCounter records a passkey's signature counter in the profile of the change's user.
func (c *change) advanceCounter(proof *approval.Proof) error {
	profile, err := records.Profile.Get(c.Change)
	if err != nil {
		return err
	}
	switch device := profile.Device(proof.Device); {
	case device == nil || device.Kind != person.Passkey:
	case !device.Advance(proof.Counter):
		return refusal.New(refusal.DeviceRefused, "this passkey's counter went backwards, as a copied key's would; use another device, and tell your administrator")
	case proof.Counter != 0:
		records.Profile.Put(c.Change, profile, time.Time{})
	}
	return nil
}

func (c *change) approve(a *approval.Approval, who string, assurance *approval.Assurance, body event.Body) error {
	if a.Team != nil {
		return c.vote(a, who, assurance, body)
	}
	a.Assurance, body.Assurance = assurance, assurance
	if err := c.move(a, approval.Approved, body); err != nil || !body.Answer.Permit {
		return err
	}
	return c.grantPermit(a)
}

func (c *change) deny(a *approval.Approval, who string, body event.Body) error {
	answer := body.Answer
	if !a.Open() {
		return c.reportLate(a)
	}
	if answer.Decision == approval.Withdraw && c.takeBack(a, who, body) {
		return c.recount(a)
	}
	if a.Denial = (&approval.Denial{By: who, Reason: answer.Reason, Reported: answer.Decision == approval.Report}); a.Team != nil {
		body.Approver = who
	}
	if err := c.move(a, approval.Denied, body); err != nil || answer.Decision != approval.Report {
		return err
	}
	return c.mute(a)
}

// LiftDenial lets the client ask again at once for a call that this person denied.
func (s *Service) LiftDenial(ctx context.Context, id string, view approval.View) (*approval.Approval, error) {
	a, err := s.update(ctx, id, func(c *change, a *approval.Approval) error {
		who := cmp.Or(view.Approver, a.Request.User)
		if a.Denial == nil || a.Denial.By != who || a.Denial.Reported || a.For(who) == nil || a.For(who).Request.CardDigest != view.Card {
			return records.CommitAndFail(refusal.New(refusal.Conflict, "only the person who denied a request can let the agent ask again"))
		}
		history, err := c.callHistory(a.Request.Call)
		if err != nil || a.Denial.Lifted {
			return err
		}
		// A later denial of the same call is not this person's to lift.
		if history.Denied[a.Request.Client].Equal(a.Changed) {
			delete(history.Denied, a.Request.Client)
			history.save()
		}
		a.Denial = &approval.Denial{By: who, Reason: a.Denial.Reason, Lifted: true}
		c.save(a)
		c.recordBy(a, who, event.DenialLifted, event.Body{})
		return nil
	})
	return viewOf(a, view.Approver), err
}

// refuseAnswer records only what counts against the approval. Those counts are
// bounded, so a link cannot be used to flood the log.
func (c *change) refuseAnswer(a *approval.Approval, who string, body event.Body, refused *refusal.Error) (err error) {
	body.Error, body.Reason = string(refused.Code), refused.Description
	switch {
	case a.State != approval.Pending:
	case refused.Code == refusal.DeviceRefused && body.Device != nil && body.Device.Enrolled.After(a.Request.Created):
		// Its holder passed the check, and no further try with this key could succeed.
	case refused.Code == refusal.WrongCode && body.Answer.Code != "":
		a.WrongCodes++
		err = c.countFailure(a, who, event.DecisionRefused, body)
	case body.Answer.Signed() && (refused.Code == refusal.NeedsVerification || refused.Code == refusal.DeviceRefused):
		err = c.failCheck(a, who, body)
	}
	return cmp.Or(err, records.CommitAndFail(refused))
}

// failCheck counts a failed check. In a team, each person has their own tries.
func (c *change) failCheck(a *approval.Approval, who string, body event.Body) error {
	if own := a.Team.Find(who); own != nil {
		own.FailedChecks++
		a.FailedChecks = max(a.FailedChecks, own.FailedChecks)
	} else {
		a.FailedChecks++
	}
	return c.countFailure(a, who, event.CheckFailed, body)
}

func (c *change) countFailure(a *approval.Approval, who string, kind event.Type, body event.Body) error {
	c.recordBy(a, who, kind, body)
	if a.FailedChecks >= approval.MaxFailedChecks || a.WrongCodes >= approval.MaxWrongCodes {
		return c.move(a, approval.Unverified, event.Body{Reason: "too many failed tries"})
	}
	c.save(a)
	return nil
}

// onCard runs step for the person who has a pending approval's card on their screen.
func (s *Service) onCard(ctx context.Context, id string, view approval.View, step func(c *change, a, own *approval.Approval) error) (*approval.Approval, error) {
	a, err := s.update(ctx, id, func(c *change, a *approval.Approval) error {
		own := viewOf(a, view.Approver)
		if own == nil {
			return records.CommitAndFail(notFound())
		}
		if err := own.Answerable(view.Card); err != nil {
			return records.CommitAndFail(err)
		}
		return step(c, a, own)
	})
	return viewOf(a, view.Approver), err
}

// FailCheck records a passkey check that failed or was dismissed. reason says
// what went wrong.
func (s *Service) FailCheck(ctx context.Context, id string, view approval.View, reason string) (*approval.Approval, error) {
	return s.onCard(ctx, id, view, func(c *change, a, own *approval.Approval) error {
		return c.failCheck(a, own.Request.Approver(), event.Body{Answer: view.Recorded(), Reason: reason})
	})
}

// See records that the card was on a person's screen, and stops their further prompts.
func (s *Service) See(ctx context.Context, id string, view approval.View) (*approval.Approval, error) {
	return s.onCard(ctx, id, view, func(c *change, a, own *approval.Approval) error {
		who := own.Request.Approver()
		if !own.Seen.IsZero() || !a.MayApprove(who) {
			return nil
		}
		if a.Seen = c.Now(); a.Team != nil {
			a.Team.Find(who).Seen = c.Now()
		}
		c.skipLaterDeliveries(a, who)
		c.save(a)
		c.recordBy(a, who, event.CardSeen, event.Body{Answer: view.Recorded()})
		return nil
	})
}
