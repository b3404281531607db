package service

import (
	"context"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

const enrolledQueue = "enrolled"

// Enrolled is part of the change that gives a user a new key. A key cannot
// approve a request that is older than itself, so the requests that were waiting
// for one are ended, and their clients are told to ask again.
func (s *Service) Enrolled(c *records.Change) {
	c.Schedule(store.Job{Queue: enrolledQueue, Due: c.Now().UnixMilli(), Subject: c.User()})
}

// endUnanswerable is the job of enrolledQueue.
func (s *Service) endUnanswerable(ctx context.Context, job store.Job) error {
	id := job.Subject
	profile, err := records.Profile.Read(ctx, s.parts.Records, id)
	if err != nil {
		return err
	}
	asked, err := s.Received(ctx, id)
	if err == nil {
		err = s.EachOf(ctx, id, func(a *approval.Approval) (bool, error) {
			if a.State == approval.Pending {
				asked = append(asked, a)
			}
			return true, nil
		})
	}
	if err != nil {
		return err
	}
	for _, seen := range asked {
		if !waitsForNewKey(seen, id, profile) {
			continue
		}
		_, err := s.update(ctx, seen.ID, func(c *change, a *approval.Approval) error {
			if !waitsForNewKey(a, id, profile) {
				return nil
			}
			return c.move(a, approval.Expired, event.Body{Reason: "the device that it needs was enrolled after it was made, so the client is to ask again"})
		})
		if err != nil && refusal.From(err) == nil {
			return err
		}
	}
	return s.parts.Records.Finish(ctx, job)
}

// waitsForNewKey reports whether an approval cannot be given without a person
// whose only fitting keys are newer than it is.
func waitsForNewKey(a *approval.Approval, id string, profile *person.Profile) bool {
	r := a.Request
	if a.State != approval.Pending || r.Decoy || r.Needs.Tier != tier.Verify && !r.Needs.Device || !a.MayApprove(id) || a.AssuranceOf(id) != nil {
		return false
	}
	if a.Team != nil && a.Team.Seat(func(p *approval.Approver) bool { return p.ID != id }).Met() {
		return false
	}
	// Devices are listed in the order of their enrolment.
	first := slices.IndexFunc(profile.Devices, func(d person.Device) bool { return d.Verifies || r.Needs.Tier != tier.Verify })
	return first >= 0 && profile.Devices[first].Enrolled.After(r.Created)
}
