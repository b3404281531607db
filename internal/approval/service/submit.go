package service

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/tracing"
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
	// Local is set by a client that runs beside its user.
	Local   LocalPrompt
	Message string
	// Expiry is the lifetime asked for; zero for the default.
	Expiry  time.Duration
	Context *approval.RequestContext

	// Batch is the client's name for calls that it made together, and Beside has
	// the others of them if the route knows them. Such calls never supersede each other.
	Batch  string
	Beside []*binding.Call

	// AcceptChanges is set if the client can run arguments that an approver has changed.
	AcceptChanges bool

	Supersedes     string
	IdempotencyKey string
	// Callback, if set, replaces that of an approval that the request joins.
	Callback *approval.Callback
	// Holder binds a token that is issued at once, for tier none.
	Holder approval.Holder
}

// Submitted is the result of a [Submission]: the approval that now holds the call.
type Submitted struct {
	*approval.Approval
	// Now is the store's time of the answer.
	Now time.Time
	// unprompted is set if it stored something, and asks nobody anew.
	unprompted bool
}

// preparedSubmission is a [Submission] together with all that was looked up, decided and
// rendered for it before its change begins.
type preparedSubmission struct {
	*Submission
	user    *person.User
	ruling  policy.Ruling
	request approval.Request
	// policyDigest names the policy that gave the ruling.
	policyDigest string
	// about is the same for calls that agree in the tool's `about`, or empty.
	about string
	// candidates are the people whom the ruling's approvers name.
	candidates []candidate
	// stuck has the open approvals of the same call that one of those people can approve only as a new request.
	stuck []string

	description *card.Description
	// facts is the fingerprint of description.
	facts string
	// card is the user's, and others are the candidates'. They have no warning of other calls yet.
	card   approval.Rendering
	others []approval.Rendering
}

func newPrepared(sub *Submission) *preparedSubmission {
	q := &preparedSubmission{Submission: sub, request: approval.Request{
		Route: sub.Route, Client: sub.Client.ID, Scopes: sub.Scopes, Call: sub.Call, Concealed: sub.Client.ConcealUsers,
		AcceptsChanges: sub.AcceptChanges,
	}}
	if sub.Context != nil {
		q.request.Correlation = sub.Context.CorrelationID
	}
	return q
}

// Submit holds a call, or finds the approval that already holds it. It looks up the
// people, asks the policy and renders the cards, and then commits in one change. A
// refusal is recorded, and changes nothing else.
func (s *Service) Submit(ctx context.Context, sub *Submission) (Submitted, error) {
	ctx, end := s.parts.Tracer.Start(ctx, "request")
	defer end()
	q := newPrepared(sub)
	q.request.Traceparent = tracing.Parent(ctx)
	if err := s.prepare(ctx, q); err != nil {
		return Submitted{}, s.refuse(ctx, q, err)
	}
	return s.commit(ctx, q)
}

// prepare does all that comes before the change: it decides the policy, and renders the
// cards.
func (s *Service) prepare(ctx context.Context, q *preparedSubmission) error {
	if err := s.decidePolicy(ctx, q); err != nil {
		return err
	}
	if !s.announced.Load() {
		if err := s.announce(ctx); err != nil {
			return err
		}
	}
	if err := s.findStuck(ctx, q); err != nil {
		return err
	}
	return s.makeCards(ctx, q)
}

// commit submits a prepared request in one change. A refusal is recorded.
func (s *Service) commit(ctx context.Context, q *preparedSubmission) (Submitted, error) {
	// A halt may have come while the tool's back end was being asked.
	if err := s.refuseIfHalted(ctx, &q.request); err != nil {
		return Submitted{}, s.refuse(ctx, q, err)
	}
	var admitted Submitted
	err := s.change(ctx, q.user.ID, func(c *change) (err error) {
		admitted, err = c.submit(q)
		return err
	})
	if err != nil {
		return Submitted{}, s.refuse(ctx, q, err)
	}
	if admitted.unprompted {
		s.allowances.spend(s.spenderOf(&q.request), callOverhead+q.size())
	}
	return admitted, nil
}

// findStuck notes in q whether the pending approval that it may be repeating has an
// approver who needs a new request. Their records are on other shards, which the change
// cannot read.
func (s *Service) findStuck(ctx context.Context, q *preparedSubmission) error {
	if q.Call == nil || len(q.candidates) == 0 {
		return nil
	}
	history, err := callRecords.For(callName(q.Call)).Read(ctx, s.parts.Records, q.user.ID)
	if err != nil {
		return err
	}
	a, now, err := s.Latest(ctx, history.Open[joinKey(&q.request)].ID)
	if err != nil || a.State != approval.Pending {
		return refusal.Ignore(err)
	}
	people, _, err := s.ballotsOfCandidates(ctx, a, q.user, now)
	if err == nil && slices.ContainsFunc(people, func(p surveyed) bool { return p.NeedsNewRequest() }) {
		q.stuck = append(q.stuck, a.ID)
	}
	return err
}

// decidePolicy finds the user, checks the halts, asks the policy and finds the approvers.
// It does not read the user's approvals.
func (s *Service) decidePolicy(ctx context.Context, q *preparedSubmission) (err error) {
	ctx, end := s.parts.Tracer.Start(ctx, "policy")
	defer end()
	if q.user == nil {
		q.user, err = s.findUser(ctx, q.Submission)
		if err != nil {
			return err
		}
	}
	r := &q.request
	r.User, r.Decoy = q.user.ID, q.user.Disabled
	if !r.Concealed {
		r.Locale = q.user.Locale
	}
	if err := s.refuseIfHalted(ctx, r); err != nil {
		return err
	}
	question := policy.Question{
		Client: q.Client.ForPolicy(),
		User:   q.user,
		Scopes: q.Scopes,
		Call:   q.Call,
		Floor:  q.Floor,
		Self:   q.Route.SignsIn(),
	}
	question.Time, err = s.timeForPolicy(ctx)
	if err != nil {
		return err
	}
	q.ruling = s.parts.Policy.Decide(question)
	q.policyDigest = s.parts.Config.PolicyDigest
	if q.NoVoice && q.ruling.Needs.Tier == tier.Voice {
		question.Floor = tier.Tap
		q.ruling = s.parts.Policy.Decide(question)
	}
	if q.ruling.Refused != nil {
		return q.ruling.Refused
	}
	if err := q.refuseIfUnbatchable(); err != nil {
		return err
	}
	r.Needs = q.ruling.Needs
	q.about = q.ruling.Tool.Subject(q.Call)
	r.Needs.Code = q.Client.ShortCode && r.Needs.Tier >= tier.Tap
	if err := s.findApprovers(ctx, q); err != nil {
		return err
	}
	if tool := q.ruling.Tool; tool != nil {
		r.Audience = tool.Audience
	}
	if r.Call != nil && r.Route == approval.RouteGate && r.Batch == "" && r.Needs.Tier == tier.Tap &&
		q.ruling.Approvers == nil {
		r.Permit = q.ruling.Tool.Permit.Offer(r.Call, q.conversation())
	}
	return nil
}

// timeForPolicy reads the store's clock only if a rule needs it.
func (s *Service) timeForPolicy(ctx context.Context) (time.Time, error) {
	if !s.parts.Policy.ReadsTime() {
		return time.Time{}, nil
	}
	return s.parts.Records.Now(ctx)
}

// findApprovers resolves the requester and the ruling's approvers.
func (s *Service) findApprovers(ctx context.Context, q *preparedSubmission) (err error) {
	r := &q.request
	if q.Requester != "" {
		var requester *person.User
		requester, err = s.parts.Users.Identify(ctx, person.Hint{Text: q.Requester})
		if err == nil {
			r.Requester = requester.ID
		} else if refusal.From(err) != nil {
			err = refusal.New(refusal.UnknownUser,
				"requester does not name exactly one user; send their id, e-mail address or phone number, "+
					"or leave it out")
		}
	}
	if err == nil && q.ruling.Approvers != nil && !r.Decoy {
		q.candidates, err = s.checkedCandidates(ctx, q.user, r.Requester, q.ruling.Approvers)
	}
	if refusal.From(err) != nil && r.Concealed {
		// The refusal would tell the client who exists.
		r.Decoy, err = true, nil
	}
	return err
}

func (q *preparedSubmission) conversation() string {
	if q.Context == nil {
		return ""
	}
	return q.Context.ConversationID
}

func unknownUser() error {
	return refusal.New(refusal.UnknownUser,
		"the hint does not name exactly one enabled user; send the user's id, e-mail address or phone number")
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

// firstEvent returns the body of an approval's first event, or that of a refused request.
func (q *preparedSubmission) firstEvent(r *approval.Request) event.Body {
	body := event.Body{Request: r, Claimed: q.Context, Requirements: q.ruling.Approvers}
	if r.Card == nil {
		body.Message = q.Message
	}
	if q.ruling.Rule != "" {
		body.Policy = &event.Policy{Rule: q.ruling.Rule, Reason: q.ruling.Reason}
		body.PolicyDigest = q.policyDigest
	}
	return body
}

func (c *change) newToken(holder approval.Holder) *approval.Token {
	return &approval.Token{
		ID:      rand.Text(),
		Issued:  c.Now(),
		Expires: c.Now().Add(c.service.parts.Config.TokenTTL),
		Holder:  holder,
	}
}
