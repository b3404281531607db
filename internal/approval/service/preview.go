package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/user/person"
)

// Preview is what [Service.Submit] would make of a request now.
type Preview struct {
	// Approval is nil if the request would be refused. It is not stored.
	*approval.Approval
	Ruling policy.Ruling
	// Candidates are the ids of the people whom the ruling's approvers name.
	Candidates []string
	// Ballots are those of the people who could be asked, with the prompts that each would get.
	Ballots []*approval.Ballot
}

// Preview is [Service.Submit] without the commit. It records nothing, prompts
// nobody, and does not ask the tool's back end. A submission with no hint is for
// someone with no attributes. A refusal comes with the preview as far as it got.
func (s *Service) Preview(ctx context.Context, sub *Submission) (Preview, error) {
	q := newPrepared(sub)
	if sub.Hint == "" {
		// No user can have this id, so it has no records.
		q.user = &person.User{ID: person.AdminPrefix + "preview"}
	}
	err := s.decidePolicy(ctx, q)
	preview := Preview{Ruling: q.ruling}
	if err != nil {
		return preview, err
	}
	for _, c := range q.candidates {
		preview.Candidates = append(preview.Candidates, c.ID)
	}
	if err := s.render(q); err != nil {
		return preview, err
	}
	var admitted Submitted
	err = s.rehearse(ctx, q.user.ID, func(c *change) (err error) {
		admitted, err = c.submit(q)
		return err
	})
	if err != nil {
		return preview, err
	}
	preview.Approval = admitted.Approval
	if preview.Request.Card == nil || preview.Request.Decoy {
		return preview, nil
	}
	people, _, err := s.ballotsOfCandidates(ctx, admitted.Approval, q.user, admitted.Now)
	for _, p := range people {
		if p.Approver.Prompted.IsZero() {
			p.Approver.Prompted = admitted.Now
			p.Approver.Deliveries = s.parts.Router.Plan(admitted.Now, q.ruling.Tool, p.entry, p.Profile)
		}
	}
	preview.Ballots = ballotsOf(people)
	return preview, err
}
