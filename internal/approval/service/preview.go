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
}

// Preview takes a submission through every step of [Service.Submit], and then
// undoes it. It records nothing, prompts nobody, and does not ask the tool's back
// end. A submission with no hint is for someone with no attributes. A refusal
// comes with the preview as far as it got.
func (s *Service) Preview(ctx context.Context, sub *Submission) (Preview, error) {
	q := newAdmission(sub)
	if q.preview = true; sub.Hint == "" {
		// No user can have this id, so it has no records.
		q.user = &person.User{ID: person.AdminPrefix + "preview"}
	}
	admitted, err := s.hold(ctx, q, s.assess(ctx, q))
	preview := Preview{Approval: admitted.Approval, Ruling: q.ruling}
	for _, c := range q.candidates {
		preview.Candidates = append(preview.Candidates, c.ID)
	}
	return preview, err
}
