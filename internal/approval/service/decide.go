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

// updateBallot reviews an approval, and runs step on one person's ballot in the same
// change. answering names the person, and "" means the user. It returns the ballot as
// step left it, even together with a refusal. The error is a not_found refusal if the
// person may not read the card.
func (s *Service) updateBallot(
	ctx context.Context, id, answering string, step func(*change, *approval.Ballot) error,
) (*approval.Ballot, error) {
	var b *approval.Ballot
	_, err := s.updateReviewed(ctx, id, answering, func(c *change, a *approval.Approval, found *review) (err error) {
		b, err = ifReadable(c.ballotOf(a, cmp.Or(answering, a.Request.User), found))
		if err != nil {
			return commitIfRefused(err)
		}
		return commitIfRefused(step(c, b))
	})
	if err != nil && refusal.From(err) == nil {
		return nil, err
	}
	return b, err
}

// commitIfRefused marks a refusal so that the change is still committed. That keeps the
// results of its review, and any failed try that it has counted.
func commitIfRefused(err error) error {
	if refusal.From(err) != nil {
		return records.CommitAndFail(err)
	}
	return err
}

func (c *change) ballotOf(a *approval.Approval, id string, found *review) (*approval.Ballot, error) {
	if id == a.Request.User {
		return c.userBallot(a)
	}
	record, err := readApprover(c.Tx(), a, id)
	if err != nil {
		return nil, err
	}
	return c.service.memberBallot(a, found.members[id], record, c.Now()), nil
}

// saveBallot stores the record of the person who is answering. Someone can find a
// request and answer it before they have been asked.
func (c *change) saveBallot(b *approval.Ballot) error {
	if err := c.addApprover(b.Approval, b.Approver); err != nil {
		return err
	}
	c.saveApprover(b.Approval, b.Approver)
	return nil
}

// Decide applies a person's answer. Every page, app and button ends here. It
// returns the person's ballot, also with a refusal if they may read it.
func (s *Service) Decide(ctx context.Context, id string, answer *approval.Answer) (*approval.Ballot, error) {
	cloned, err := s.countSignature(ctx, answer)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, id, answer, cloned)
}

// decide is [Service.Decide] after the signature's counter has been recorded. cloned is
// the refusal that this gave, if any.
func (s *Service) decide(
	ctx context.Context, id string, answer *approval.Answer, cloned error,
) (*approval.Ballot, error) {
	a, err := s.lastKnown(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.listBeforeAnswer(ctx, a, answer.Approver); err != nil {
		return nil, err
	}
	unreadable := answer.TidyReason()
	return s.updateBallot(ctx, id, answer.Approver, func(c *change, b *approval.Ballot) error {
		if unreadable != nil {
			return unreadable
		}
		shown, draft, err := c.ballotAnswered(b, answer.Card)
		if err != nil {
			return err
		}
		// The change may run again, so it must leave the caller's answer as it is.
		answer := answer
		if draft != nil && answer.Decision != approval.Approve {
			// A no to the draft is a no to the request.
			onRequest := *answer
			onRequest.Card = b.Digest()
			answer, shown, draft = &onRequest, b, nil
		}
		body := s.answerEvent(b, answer)
		assurance, err := shown.Judge(answer, s.parts.Secrets.ShortCode(b.Approval))
		if refused := refusal.From(cmp.Or(err, cloned)); refused != nil {
			return cmp.Or(c.countRefusal(b, body, refused), error(refused))
		}
		if shown.Digest() != shown.Request.CardDigest {
			body.Card = shown.Card()
		}
		switch {
		case draft != nil:
			old := b.Approval
			*b = *shown
			return c.replaceWithDraft(old, draft, b, assurance, body)
		case assurance != nil:
			return c.vote(b, assurance, body)
		case !b.Open():
			return c.reportLate(b.Approval)
		case answer.Decision == approval.Withdraw && b.State == approval.Pending:
			return c.withdrawVote(b, body)
		}
		return c.deny(b, body)
	})
}

// answerEvent returns what events record of an answer.
func (s *Service) answerEvent(b *approval.Ballot, answer *approval.Answer) event.Body {
	body := event.Body{Answer: answer}.For(b.For)
	if answer.Proof != nil {
		body.Device = event.DeviceOf(b.Profile.Key(answer.Proof.Device))
	}
	if answer.Signed() {
		body.Issuer = s.parts.Config.Issuer
	}
	return body
}

// countSignature records the counter of the passkey that signed an answer, on its
// owner's shard. cloned is the refusal for a counter that went backwards.
func (s *Service) countSignature(ctx context.Context, answer *approval.Answer) (cloned, err error) {
	if !answer.Signed() {
		return nil, nil
	}
	proof := answer.Proof
	err = s.change(ctx, proof.User, func(c *change) error {
		profile, err := c.profile()
		if err != nil {
			return err
		}
		key := profile.Key(proof.Device)
		switch {
		case key == nil || key.Kind != person.Passkey:
		case !key.AdvanceCounter(proof.Counter):
			return refusal.New(refusal.DeviceRefused,
				"this passkey's counter went backwards, as a copied key's would; "+
					"use another device, and tell your administrator")
		case proof.Counter != 0:
			records.Profile.Put(c.Change, profile, time.Time{})
		}
		return nil
	})
	if refusal.From(err) != nil {
		return err, nil
	}
	return nil, err
}

// vote counts a person's yes. One who has already voted changes nothing.
func (c *change) vote(b *approval.Ballot, assurance *approval.Assurance, body event.Body) error {
	a, p := b.Approval, b.Approver
	if b.Vote() != nil {
		return nil
	}
	vote := approval.Vote{
		Approver:  p.ID,
		Name:      p.Name,
		Roles:     b.Roles,
		For:       b.For,
		Cast:      c.Now(),
		Assurance: *assurance,
	}
	if key := b.Profile.Key(assurance.Device); key != nil {
		vote.Sponsor = key.Sponsor(c.Now())
	}
	a.Votes = append(a.Votes, vote)
	c.save(a)
	c.skipLaterPrompts(a, p)
	if err := c.saveBallot(b); err != nil {
		return err
	}
	if !namesApprovers(a) {
		if err := c.approveIfMet(a, body); err != nil || !body.Answer.Permit {
			return err
		}
		return c.grantPermit(a)
	}
	body.Assurance = assurance
	body.Roles = b.Roles
	body.WaitedMS = max(1, c.Now().Sub(cmp.Or(p.Prompted, a.Request.Created)).Milliseconds())
	c.recordBy(a, p.ID, event.VoteCast, body)
	if err := c.approveIfMet(a, event.Body{}); err != nil {
		return err
	}
	// The others may have only keys from the same sponsor, or share this voter's place.
	// The survey that looks into that also rewrites everyone's messages.
	return c.checkDeadEnd(a)
}

// approveIfMet approves a pending request whose votes meet its requirements.
func (c *change) approveIfMet(a *approval.Approval, body event.Body) error {
	if a.State != approval.Pending || !a.Tally().Met() {
		return nil
	}
	a.Assurance = a.JointAssurance()
	body.Assurance = a.Assurance
	return c.move(a, approval.Approved, body)
}

// withdrawVote removes a person's yes, and leaves the request pending.
func (c *change) withdrawVote(b *approval.Ballot, body event.Body) error {
	b.DropVote(b.Approver.ID)
	b.Approver.Withdrawals++
	c.save(b.Approval)
	c.saveApprover(b.Approval, b.Approver)
	c.recordBy(b.Approval, b.Approver.ID, event.VoteWithdrawn, body)
	return c.checkDeadEnd(b.Approval)
}

func (c *change) deny(b *approval.Ballot, body event.Body) error {
	a, answer := b.Approval, body.Answer
	reported := answer.Decision == approval.Report
	a.Denial = &approval.Denial{By: b.Approver.ID, Name: b.Approver.Name, Reason: answer.Reason, Reported: reported}
	body.Approver = nameInEvents(a, b.Approver.ID)
	body.Withdrew = b.Vote() != nil
	if err := c.addApprover(a, b.Approver); err != nil {
		return err
	}
	if err := c.move(a, approval.Denied, body); err != nil || !reported {
		return err
	}
	return c.mute(a)
}

// LiftDenial lets the client ask again at once for a call that this person denied.
func (s *Service) LiftDenial(ctx context.Context, id string, view approval.View) (*approval.Ballot, error) {
	return s.updateBallot(ctx, id, view.Approver, func(c *change, b *approval.Ballot) error {
		a := b.Approval
		if !b.Denied() || a.Denial.Reported || b.CheckCard(view.Card) != nil {
			return refusal.New(refusal.Conflict, "only the person who denied a request can let the agent ask again")
		}
		history, err := c.callHistory(a.Request.AskedCall())
		if err != nil || a.Denial.Lifted {
			return err
		}
		// A later denial of the same call is not this person's to lift.
		if history.Denied[a.Request.Client].Equal(a.Changed) {
			delete(history.Denied, a.Request.Client)
			history.save()
		}
		lifted := *a.Denial
		lifted.Lifted = true
		a.Denial = &lifted
		c.save(a)
		c.recordBy(a, b.Approver.ID, event.DenialLifted, event.Body{})
		return nil
	})
}

// countRefusal counts a refused answer against the person's tries, if it was a wrong code
// or a failed check. Only those are recorded, and their number is limited, so a link
// cannot be used to flood the log.
func (c *change) countRefusal(b *approval.Ballot, body event.Body, refused *refusal.Error) error {
	body.Error = string(refused.Code)
	body.Reason = refused.Description
	switch {
	case b.State != approval.Pending, b.Approver.OutOfTries():
		return nil
	case refused.Code == refusal.DeviceRefused && body.Device != nil && body.Device.Enrolled.After(b.Request.Created):
		// Its holder passed the check, and no further try with this key could succeed.
		return nil
	case refused.Code == refusal.WrongCode && body.Answer.Code != "":
		b.Approver.WrongCodes++
		return c.recordFailure(b, event.DecisionRefused, body)
	case body.Answer.Signed() && (refused.Code == refusal.NeedsVerification || refused.Code == refusal.DeviceRefused):
		return c.failCheck(b, body)
	}
	return nil
}

func (c *change) failCheck(b *approval.Ballot, body event.Body) error {
	b.Approver.FailedChecks++
	if b.Approver.FailedChecks == 1 {
		b.Failing++
		c.save(b.Approval)
	}
	return c.recordFailure(b, event.CheckFailed, body)
}

// recordFailure records a failed try. After their last try, that person can no longer
// approve, but others still can.
func (c *change) recordFailure(b *approval.Ballot, kind event.Type, body event.Body) error {
	c.recordBy(b.Approval, b.Approver.ID, kind, body)
	if err := c.saveBallot(b); err != nil || !b.Approver.OutOfTries() {
		return err
	}
	return c.checkDeadEnd(b.Approval)
}

// FailCheck records a passkey check that failed or was dismissed. reason says
// what went wrong.
func (s *Service) FailCheck(
	ctx context.Context, id string, view approval.View, reason string,
) (*approval.Ballot, error) {
	return s.updateBallot(ctx, id, view.Approver, func(c *change, b *approval.Ballot) error {
		shown, _, err := c.ballotAnswered(b, view.Card)
		if err != nil {
			return err
		}
		if err := cmp.Or(shown.Answerable(view.Card),
			b.Refusal(b.Barred(approval.Approve, approval.Means{}))); err != nil {
			return err
		}
		return c.failCheck(b, event.Body{Answer: view.Recorded(), Reason: reason})
	})
}

// See records that the card was on a person's screen, and stops their further prompts.
func (s *Service) See(ctx context.Context, id string, view approval.View) (*approval.Ballot, error) {
	return s.updateBallot(ctx, id, view.Approver, func(c *change, b *approval.Ballot) error {
		a, p := b.Approval, b.Approver
		if err := b.Answerable(view.Card); err != nil || !p.Seen.IsZero() || !b.Named() {
			return err
		}
		p.Seen = c.Now()
		if !a.Seen {
			a.Seen = true
			c.save(a)
		}
		c.skipLaterPrompts(a, p)
		c.recordBy(a, p.ID, event.CardSeen, event.Body{Answer: view.Recorded()})
		return c.saveBallot(b)
	})
}
