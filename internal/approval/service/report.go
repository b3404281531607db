package service

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
)

func (c *change) mute(a *approval.Approval) error {
	t, err := c.throttle(a.Request.Client)
	if err != nil {
		return err
	}
	t.MutedUntil = c.Now().Add(mutedFor)
	t.save()
	c.recordFor(a, event.ClientReported, event.Body{Actor: "user", Reason: "the person did not ask for this; the client is muted for them for 20 minutes"})
	return c.endPermits("user", "the person reported the client", func(p *approval.Permit) bool { return p.Client == a.Request.Client })
}

// reportLate takes the user's report of a request that has already ended.
func (c *change) reportLate(a *approval.Approval) error {
	profile, err := records.Profile.Get(c.Change)
	if err != nil {
		return err
	}
	if !profile.HeldAt(a.Request.Created) {
		return notFound()
	}
	a.Reported = true
	c.save(a)
	return c.mute(a)
}

// ReportedSince reports whether an open request's user has reported its client since it was made.
func (s *Service) ReportedSince(ctx context.Context, r *approval.Request) (bool, error) {
	used, err := allClients.For(r.Client).Read(ctx, s.parts.Records, r.User)
	return err == nil && !used.MutedUntil.Add(-mutedFor).Before(r.Created), err
}
