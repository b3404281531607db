package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// Submission is a request from a client that has been authenticated, with its
// parameters read and their limits checked.
type Submission struct {
	Route  approval.Route
	Client *config.Client
	// Hint names the user, unless UserID does, or their Subject at the upstream provider.
	Hint, UserID, Subject string
	// Requester is a hint that names someone else who made the request, if anyone did.
	Requester string
	Scopes    []string
	// Call is nil for plain CIBA.
	Call *binding.Call
	// Floor is the lowest tier that the route, or the client's acr_values, accepts.
	Floor tier.Tier
	// NoVoice makes tier voice count as tap, for a runtime that cannot hear the person.
	NoVoice bool
	Message string
	// Expiry is the lifetime asked for; zero for the default.
	Expiry  time.Duration
	Context *approval.RequestContext

	// Batch is the client's name for calls that it made together, and Beside has
	// the others of them if the route knows them. Such calls never supersede each other.
	Batch  string
	Beside []*binding.Call

	Supersedes     string
	IdempotencyKey string
	// Callback, if set, replaces that of an approval that the request joins.
	Callback *approval.Callback
	// Holder binds a token that is issued at once, for tier none.
	Holder approval.Holder
}

// Admitted is the answer to a [Submission].
type Admitted struct {
	*approval.Approval
	// Now is the store's time of the answer.
	Now time.Time
}

// admission is a Submission with all that was worked out for it before the change.
type admission struct {
	*Submission
	user        *person.User
	ruling      policy.Ruling
	request     approval.Request
	description *card.Description
	// candidates are the people whom the ruling's approvers name.
	candidates []candidate
	// facts is the fingerprint of description.
	facts string
	// about is the same for calls that agree in the tool's `about`, or empty.
	about string
	// otherCalls are the user's earlier approvals for the tool that may still matter.
	otherCalls []string

	// cards were rendered for warnings, which only a change can find out.
	cards    *renderedCards
	warnings warnings
	// trial is set while a change only checks the limits, and will be undone.
	trial bool
	// preview is set if the whole change is to be undone, and nothing recorded.
	preview bool
	// unprompted is set by a change that asks nobody anew.
	unprompted bool
}

func newAdmission(sub *Submission) *admission {
	q := &admission{Submission: sub, request: approval.Request{
		Route: sub.Route, Client: sub.Client.ID, Scopes: sub.Scopes, Call: sub.Call, Concealed: sub.Client.ConcealUsers,
	}}
	if sub.Context != nil {
		q.request.Correlation = sub.Context.CorrelationID
	}
	return q
}

// Submit holds a call, or finds the approval that already holds it. A refusal is
// recorded, and changes nothing else.
func (s *Service) Submit(ctx context.Context, sub *Submission) (Admitted, error) {
	q := newAdmission(sub)
	err := s.assess(ctx, q)
	if err == nil && !s.announced.Load() {
		err = s.announce(ctx)
	}
	return s.hold(ctx, q, err)
}

// hold makes the change for a request whose assessment gave err.
func (s *Service) hold(ctx context.Context, q *admission, err error) (admitted Admitted, _ error) {
	if err == nil {
		err = s.makeCards(ctx, q)
	}
	for admit := err == nil; admit; {
		err = s.change(ctx, q.user.ID, func(c *change) (err error) {
			admitted.Now = c.Now()
			if admitted.Approval, err = c.admit(q); err == nil && q.preview {
				return errTrialPassed
			}
			return err
		})
		if errors.Is(err, errOtherCards) {
			s.hints.of(&q.request).Store(q.warnings.other)
			err = s.render(q)
			admit = err == nil
		} else {
			admit = false
		}
	}
	if errors.Is(err, errTrialPassed) {
		return admitted, nil
	}
	if refused := refusal.From(err); refused != nil && !q.preview {
		err = cmp.Or(s.recordRefusal(ctx, q, refused), err)
	}
	if err != nil {
		return Admitted{}, err
	}
	if q.unprompted {
		s.allowances.spend(s.spenderOf(&q.request), callOverhead+q.size())
	}
	return admitted, nil
}

// assess does all that needs no look at the user's records.
func (s *Service) assess(ctx context.Context, q *admission) (err error) {
	if q.user == nil {
		if q.user, err = s.findUser(ctx, q.Submission); err != nil {
			return err
		}
	}
	r := &q.request
	r.User, r.Decoy = q.user.ID, q.user.Disabled
	question := policy.Question{Client: q.Client.ForPolicy(), User: q.user, Scopes: q.Scopes, Call: q.Call, Floor: q.Floor, Self: q.Route.SignsIn()}
	if q.ruling = s.parts.Policy.Decide(question); q.NoVoice && q.ruling.Needs.Tier == tier.Voice {
		question.Floor = tier.Tap
		q.ruling = s.parts.Policy.Decide(question)
	}
	if q.ruling.Refused != nil {
		return q.ruling.Refused
	}
	r.Needs, q.about = q.ruling.Needs, q.ruling.Tool.Subject(q.Call)
	r.Needs.Code = q.Client.ShortCode && r.Needs.Tier >= tier.Tap
	if err := s.findApprovers(ctx, q); err != nil {
		return err
	}
	if tool := s.parts.Config.ToolOf(q.ruling.Tool); tool != nil {
		r.Audience = tool.Audience
	}
	return nil
}

// findApprovers resolves the requester and the ruling's approvers.
func (s *Service) findApprovers(ctx context.Context, q *admission) (err error) {
	r := &q.request
	if q.Requester != "" {
		var requester *person.User
		if requester, err = s.parts.Users.Identify(ctx, person.Hint{Text: q.Requester}); err == nil {
			r.Requester = requester.ID
		} else if refusal.From(err) != nil {
			err = refusal.New(refusal.UnknownUser, "requester does not name exactly one user; send their id, e-mail address or phone number, or leave it out")
		}
	}
	if err == nil && q.ruling.Approvers != nil && !r.Decoy {
		q.candidates, err = s.convene(ctx, q.user, r, q.ruling.Approvers)
	}
	if refusal.From(err) != nil && r.Concealed {
		// The refusal would tell the client who exists.
		r.Decoy, err = true, nil
	}
	return err
}

func (q *admission) conversation() string {
	if q.Context == nil {
		return ""
	}
	return q.Context.ConversationID
}

func unknownUser() error {
	return refusal.New(refusal.UnknownUser, "the hint does not name exactly one enabled user; send the user's id, e-mail address or phone number")
}

// findUser returns the user whom a submission names. If there is none and the
// client may not learn who exists, it returns a made-up user who is disabled,
// so that the request looks real but is never answered.
func (s *Service) findUser(ctx context.Context, sub *Submission) (user *person.User, err error) {
	hint := person.Hint{ID: sub.UserID, Subject: sub.Subject, Text: sub.Hint}
	user, err = s.parts.Users.Identify(ctx, hint)
	switch {
	case sub.Client.ConcealUsers && refusal.Is(err, refusal.UnknownUser):
		return &person.User{ID: s.parts.Secrets.Pseudonym("hint " + s.parts.Users.Fold(hint)), Disabled: true}, nil
	case err == nil && user.Disabled && !sub.Client.ConcealUsers:
		return nil, unknownUser()
	}
	return user, err
}

func (q *admission) firstEvent(r *approval.Request) event.Body {
	body := event.Body{Request: r, Claimed: q.Context, Requirements: q.ruling.Approvers}
	if r.Card == nil {
		body.Message = q.Message
	}
	if q.ruling.Rule != "" {
		body.Policy = &event.Policy{Rule: q.ruling.Rule, Reason: q.ruling.Reason}
	}
	return body
}

func (c *change) newToken(holder approval.Holder) *approval.Token {
	return &approval.Token{ID: rand.Text(), Issued: c.Now(), Expires: c.Now().Add(c.service.parts.Config.TokenTTL), Holder: holder}
}
