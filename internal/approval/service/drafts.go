package service

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// An approver who changes a call first gets a draft: the request that would
// replace it, for their eyes alone. Nothing else happens until they approve its card.

// draft is stored under the approval that it would replace, and the digest of its author's card.
type draft struct {
	// ID is that of the approval which it would become.
	ID           string                `json:"id"`
	By           approval.Changer      `json:"by"`
	Request      storedRequest         `json:"request"`
	Requirements approval.Requirements `json:"requirements"`
	Facts        string                `json:"facts,omitzero"`
	Policy       *event.Policy         `json:"policy,omitzero"`
}

var drafts = records.Define[draft]("draft", records.NotBackedUp, records.Erased)

// readDraft returns a person's draft whose card has that digest, or nil.
func readDraft(r store.Reader, a *approval.Approval, person, digest string) (*draft, error) {
	if a.Drafts == 0 || a.State != approval.Pending {
		return nil, nil
	}
	d, err := drafts.For(a.ID+"/"+digest).From(r, a.Request.User)
	if err != nil || d.By.ID != person {
		return nil, err
	}
	return d, nil
}

// approval returns what the draft would become, with all that the approval which it replaces now requires.
func (d *draft) approval(old *approval.Approval) *approval.Approval {
	a := approval.New(d.ID, &d.Request.Request, old.Requirements.With(d.Requirements...))
	a.Cards = d.Request.Cards
	a.Facts = d.Facts
	a.ChangedBy = &d.By
	a.Drafts = old.Drafts
	a.Keep = old.Keep
	a.Reminded = old.Reminded
	a.First[0] = carriedOver(old.User())
	return a
}

// carriedOver returns the record with which a person starts on a changed request: their used tries.
func carriedOver(p *approval.Approver) approval.Approver {
	return approval.Approver{
		ID:           p.ID,
		Name:         p.Name,
		FailedChecks: p.FailedChecks,
		WrongCodes:   p.WrongCodes,
		Withdrawals:  p.Withdrawals,
	}
}

// draftBallot returns the ballot of a draft's author on it. Their link keeps its age, and gains no rights.
func (s *Service) draftBallot(
	d *draft, old *approval.Ballot, digest string, author, user *person.User,
) *approval.Ballot {
	a := d.approval(old.Approval)
	a.State, a.Changed = approval.Pending, old.Now
	a.User().Name = displayName(user)
	p := carriedOver(old.Approver)
	p.Name, p.Seen = d.By.Name, old.Now
	p.Prompted = old.Approver.Prompted
	if p.Prompted.IsZero() {
		p.Prompted = a.Request.Created
	}
	if !old.IsUser() {
		p.Card = digest
	}
	roles := a.Requirements.RolesOf(author, user, a.Request.Requester)
	return s.ballot(a, &p, eligibility(a.Request, roles, old.Profile).StillDeputy(old.Eligibility), old.Now)
}

// Draft returns a person's ballot on their draft whose card has that digest. The
// error is a not_found refusal if they have none, or the request is no longer pending.
func (s *Service) Draft(ctx context.Context, old *approval.Ballot, digest string) (*approval.Ballot, error) {
	var d *draft
	err := s.parts.Store.View(ctx, store.ShardOf(old.Request.User), func(r store.Reader) (err error) {
		d, err = readDraft(r, old.Approval, old.Approver.ID, digest)
		return err
	})
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, notFound()
	}
	author, user, err := s.authorAndUser(ctx, old)
	if err != nil {
		return nil, err
	}
	return s.draftBallot(d, old, digest, author, user), nil
}

func (s *Service) authorAndUser(ctx context.Context, b *approval.Ballot) (author, user *person.User, err error) {
	author, err = s.lookUp(ctx, b.Approver.ID)
	if err != nil {
		return nil, nil, err
	}
	user, err = s.lookUp(ctx, b.Request.User)
	return author, user, err
}

func (s *Service) editableOf(r *approval.Request) []string {
	if tool := s.parts.Policy.Lookup(r.Tool()); tool != nil {
		return tool.Editable
	}
	return nil
}

// Editables returns the arguments that a person may change now, as a form offers them.
func (s *Service) Editables(ctx context.Context, b *approval.Ballot) ([]card.Editable, error) {
	names := s.editableOf(b.Request)
	if len(names) == 0 || !b.CanChange() {
		return nil, nil
	}
	in, err := s.readersInput(ctx, b)
	if err != nil {
		return nil, err
	}
	return s.parts.Cards.Editables(in, names)
}

// readersInput returns a held call with its tool's layout, in the style of the person whose ballot this is.
func (s *Service) readersInput(ctx context.Context, b *approval.Ballot) (card.Input, error) {
	reader, err := s.lookUp(ctx, b.Approver.ID)
	if err != nil {
		return card.Input{}, err
	}
	in := card.Input{Locale: reader.Locale, TimeZone: reader.TimeZone, Call: b.Request.Call, Template: &card.Template{}}
	if s.parts.Cards.Language(in.Locale) != b.Card().Locale {
		in.Locale = b.Card().Locale
	}
	if tool := s.parts.Policy.Lookup(b.Request.Tool()); tool != nil {
		in.Template = &tool.Template
	}
	return in, nil
}

// Propose makes a draft in which some arguments have new values, and returns its
// author's ballot on it. changes is as for [approval.Edited]. It approves nothing.
func (s *Service) Propose(
	ctx context.Context, id string, view approval.View, changes []byte,
) (*approval.Ballot, error) {
	old, err := s.Ballot(ctx, id, view.Approver)
	if err != nil {
		return nil, err
	}
	if err := s.mayPropose(old, view); err != nil {
		return nil, err
	}
	author, user, err := s.authorAndUser(ctx, old)
	if err != nil {
		return nil, err
	}
	d, digest, err := s.makeDraft(ctx, old, changes, author, user)
	if err != nil {
		return nil, err
	}
	proposed := s.draftBallot(d, old, digest, author, user)
	if err := s.listBeforeAnswer(ctx, proposed.Approval, author.ID); err != nil {
		return nil, err
	}
	_, err = s.updateBallot(ctx, id, view.Approver, func(c *change, b *approval.Ballot) error {
		if err := s.mayPropose(b, view); err != nil {
			return err
		}
		b.Drafts++
		c.save(b.Approval)
		drafts.For(id+"/"+digest).Put(c.Change, d, b.Request.Expires)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return proposed, nil
}

func (s *Service) mayPropose(b *approval.Ballot, view approval.View) error {
	if err := b.Answerable(view.Card); err != nil {
		return err
	}
	switch {
	case !b.Request.AcceptsChanges || len(s.editableOf(b.Request)) == 0:
		return refusal.New(refusal.Forbidden,
			"this request cannot be changed: "+
				"its tool must list editable arguments, and its client must send accept_changes")
	case b.Drafts >= approval.MaxDrafts:
		return refusal.New(refusal.Conflict,
			"this request has had the limit of %d changes; approve one of them, or deny it", approval.MaxDrafts)
	case b.Vote() != nil:
		return refusal.New(refusal.Conflict,
			"you have approved this request; take your approval back before you change it")
	}
	return b.Refusal(b.Barred(approval.Approve, approval.Means{}))
}

// makeDraft takes the changed call through the schema, the policy and the tool's
// back end as if it were new. It returns the draft, and the digest of its author's card.
func (s *Service) makeDraft(
	ctx context.Context, old *approval.Ballot, changes []byte, author, user *person.User,
) (*draft, string, error) {
	was := old.Request
	call, edits, err := approval.Edited(was.Call, s.editableOf(was), changes)
	if err != nil {
		return nil, "", err
	}
	client, err := s.parts.Client(ctx, was.Client)
	if err != nil {
		return nil, "", err
	}
	q := newPrepared(&Submission{
		Route:   was.Route,
		Client:  client,
		Scopes:  was.Scopes,
		Call:    call,
		Floor:   was.Needs.Tier,
		Message: was.Card.Message,
	})
	q.user = user
	if err := s.decidePolicy(ctx, q); err != nil {
		return nil, "", err
	}

	r := &q.request
	r.Needs = was.Needs.With(r.Needs)
	r.Permit = nil
	r.Created = was.Created
	r.Expires = was.Expires
	r.Correlation = was.Correlation
	r.Requester = was.Requester
	r.Batch = was.Batch
	r.AcceptsChanges = true
	r.Traceparent = was.Traceparent
	var names []string
	for _, edit := range edits {
		names = append(names, edit.Name)
	}
	r.Change = old.NextChange(names)
	requirements := old.Requirements.With(requirementsOf(q.ruling)...)
	layout := &q.ruling.Tool.Layout
	asksForMore := slices.ContainsFunc(edits, func(e approval.Edit) bool {
		return !layout.IsMoney(e.Name) || !e.Lowers()
	})
	if asksForMore && !old.IsUser() {
		// Nobody both writes and approves a call in another's name.
		requirements = requirements.With(approval.UserAlone()...)
	}
	q.candidates, err = s.checkedCandidates(ctx, user, r.Requester, requirements)
	if err != nil {
		return nil, "", err
	}
	if s.describes(q) {
		if err := s.describe(ctx, q); err != nil {
			return nil, "", err
		}
	}
	if err := s.render(q); err != nil {
		return nil, "", err
	}

	id := approval.NewID(old.Now, uint8(store.ShardOf(user.ID))).String()
	a := approval.New(id, r, requirements)
	if err := s.attachCards(q, a, card.History{}); err != nil {
		return nil, "", err
	}
	_, digest := a.CardOf(a.User())
	if !old.IsUser() {
		_, digest = a.CardOf(s.newRecord(a, author))
	}
	return &draft{
		ID: id, By: approval.Changer{ID: author.ID, Name: displayName(author)}, Request: storedRequest{*r, a.Cards},
		Requirements: requirements, Facts: q.facts, Policy: q.firstEvent(r).Policy,
	}, digest, nil
}
