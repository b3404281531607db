package service

import (
	"context"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// A survey works out who may answer a pending request now. It asks those who have
// not been asked, sends reminders, rewrites messages, starts escalations, and ends a
// request that nobody can approve any more. An approval has at most one survey job.

const (
	surveyQueue = "approvers"
	// peopleAtOnce is how many people a survey looks up together, and puts in one change.
	peopleAtOnce = 32
)

// surveyed is one person whom a request names, as a survey found them.
type surveyed struct {
	entry *person.User
	*approval.Ballot
}

func ballotsOf(people []surveyed) []*approval.Ballot {
	ballots := make([]*approval.Ballot, len(people))
	for i, p := range people {
		ballots[i] = p.Ballot
	}
	return ballots
}

func surveyJob(a *approval.Approval) store.Job {
	return jobFor(a, surveyQueue, a.Survey.Due, strconv.Itoa(a.Survey.Round))
}

// scheduleSurvey replaces an approval's survey job. A zero time leaves it with none.
func (c *change) scheduleSurvey(a *approval.Approval, at time.Time) {
	if a.Survey.Due != 0 {
		c.Finish(surveyJob(a))
	}
	a.Survey.Due = 0
	if !at.IsZero() {
		a.Survey.Due = at.UnixMilli()
		a.Survey.Round++
		c.Schedule(surveyJob(a))
	}
	c.save(a)
}

// wantSurvey makes sure that a survey runs soon, and starts after this change has been
// committed.
func (c *change) wantSurvey(a *approval.Approval) {
	a.Survey.Wanted++
	c.save(a)
	if a.Survey.Due == 0 || a.Survey.Due > c.Now().UnixMilli() {
		c.scheduleSurvey(a, c.Now())
	}
}

// checkDeadEnd ends a pending request that nobody can approve any more. Call it after
// anything that may have changed who can. If only the user can be asked, their records
// are on this shard, and it decides at once. Otherwise it schedules a survey.
func (c *change) checkDeadEnd(a *approval.Approval) error {
	if a.State != approval.Pending {
		return nil
	}
	if !a.Requirements.IsUserAlone() {
		c.wantSurvey(a)
		return nil
	}
	user, err := c.userBallot(a)
	if err != nil {
		return err
	}
	if end, reason := a.DeadEnd(approval.ProspectsOf([]*approval.Ballot{user})); end != "" {
		return c.move(a, end, event.Body{Reason: reason})
	}
	return nil
}

// runSurvey is the job of surveyQueue.
func (s *Service) runSurvey(ctx context.Context, job store.Job) error {
	err := s.survey(ctx, job.Subject)
	if err != nil && refusal.From(err) == nil {
		return err
	}
	// The survey has finished its own job, unless the approval has gone or has no record of this one.
	return s.parts.Records.Finish(ctx, job)
}

func (s *Service) survey(ctx context.Context, id string) error {
	var now time.Time
	var user *person.User
	a, err := s.updateReviewed(ctx, id, "", func(c *change, _ *approval.Approval, found *review) error {
		now, user = c.Now(), found.user
		return nil
	})
	if err != nil {
		return err
	}
	if a.State != approval.Pending || user == nil {
		return s.withdrawAllPrompts(ctx, a)
	}
	people, asked, err := s.ballotsOfCandidates(ctx, a, user, now)
	if err != nil {
		return err
	}
	if err := s.rewriteOutdated(ctx, a, asked, people); err != nil {
		return err
	}
	round, err := s.promptOwed(ctx, a, people, now)
	if err != nil {
		return err
	}
	round.nextReturn = nextReturn(people, now)
	if err := s.addCarried(ctx, ballotsOf(people)); err != nil {
		return err
	}
	return s.finishSurvey(ctx, a, approval.ProspectsOf(ballotsOf(people)), round)
}

// ballotsOfCandidates returns everyone whom an approval's requirements name now, and their deputies.
// It also returns the records of all who have been asked, named or not. It changes nothing.
func (s *Service) ballotsOfCandidates(
	ctx context.Context, a *approval.Approval, user *person.User, now time.Time,
) (people []surveyed, asked []*approval.Approver, err error) {
	named, _, err := s.candidates(ctx, user, a.Request.Requester, a.Requirements)
	if err != nil {
		return nil, nil, err
	}
	named, err = s.withDeputies(ctx, named, user, a.Requirements)
	if err != nil {
		return nil, nil, err
	}
	asked, err = s.Asked(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	recordOf := map[string]*approval.Approver{}
	for _, p := range asked {
		recordOf[p.ID] = p
	}
	people = make([]surveyed, min(len(named), approval.MaxApprovers))
	err = forEachAtOnce(ctx, len(people), func(ctx context.Context, i int) error {
		one := named[i]
		profile, err := records.Profile.Read(ctx, s.parts.Records, one.ID)
		if err != nil {
			return err
		}
		m, err := s.newMember(ctx, account{one.User, profile}, user, a.Request, a.Requirements)
		if err != nil {
			return err
		}
		people[i] = surveyed{one.User, s.memberBallot(a, m, recordOf[one.ID], now)}
		return nil
	})
	return people, asked, err
}

// forEachAtOnce runs do for each index below count, several at a time.
func forEachAtOnce(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(peopleAtOnce)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// finishSurvey ends a survey. before is the approval as the survey first saw it. It
// starts the escalations that are due, and then either ends a request that nobody can
// approve or schedules the next survey.
func (s *Service) finishSurvey(
	ctx context.Context, before *approval.Approval, people approval.Prospects, done surveyResult,
) error {
	if end, _ := before.DeadEnd(people); end != "" {
		// A newer config may have the people that this one lacks.
		if err := s.CheckCurrent(ctx); err != nil {
			return err
		}
	}
	_, err := s.update(ctx, before.ID, func(c *change, a *approval.Approval) error {
		if a.State != approval.Pending {
			// The move that ended the wait has scheduled what is left to do.
			return nil
		}
		if done.reminded.After(a.Reminded) {
			a.Reminded = done.reminded
		}
		escalated := a.Escalate(c.Now(), people)
		if escalated {
			c.recordFor(a, event.ApproversEscalated, event.Body{Requirements: a.Requirements})
		}
		if escalated || a.Survey.Wanted != before.Survey.Wanted {
			c.scheduleSurvey(a, c.Now())
			return nil
		}
		if end, reason := a.DeadEnd(people); end != "" {
			return c.move(a, end, event.Body{Reason: reason})
		}
		c.scheduleSurvey(a, c.nextSurvey(a, done))
		return nil
	})
	return err
}

// nextSurvey returns when a pending request next needs a survey, or zero if it
// will have expired by then. last is what the survey before it did, if there was one.
func (c *change) nextSurvey(a *approval.Approval, last surveyResult) time.Time {
	now, r := c.Now(), a.Request
	// A reminder is still owed if it fell due while the last survey ran.
	owedReminder, nextReminder := c.service.reminders(a, now)
	times := []time.Time{last.nextTurn, last.nextReturn, owedReminder, nextReminder, a.NextEscalation(now)}
	if !a.Requirements.IsUserAlone() {
		// Nothing tells Argseal when someone joins a group behind the lookup webhook,
		// so it looks again: each minute at first, and less often as the wait goes on.
		times = append(times, now.Add(max(time.Minute, now.Sub(r.Created)/10)))
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return t.IsZero() || !t.Before(r.Expires) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// stopAsking is part of the move that ends the wait.
func (c *change) stopAsking(ended *approval.Approval) error {
	c.scheduleSurvey(ended, time.Time{})
	closing, err := c.leaveBatch(ended)
	for _, a := range closing {
		c.closeEveryPrompt(a)
	}
	return err
}

// closeEveryPrompt withdraws the prompts of the people whom the state holds, and leaves
// those of the rest to a survey.
func (c *change) closeEveryPrompt(a *approval.Approval) {
	for i := range a.First {
		c.closePrompts(a, &a.First[i])
	}
	c.save(a)
	if a.Apart > 0 {
		c.scheduleSurvey(a, c.Now())
	}
}

// withdrawAllPrompts is the last survey of an approval. It withdraws everyone's prompts.
func (s *Service) withdrawAllPrompts(ctx context.Context, a *approval.Approval) error {
	asked, err := s.Asked(ctx, a)
	if err != nil || a.State == approval.Pending {
		return err
	}
	for people := range slices.Chunk(asked[len(a.First):], peopleAtOnce) {
		_, err := s.update(ctx, a.ID, func(c *change, a *approval.Approval) error {
			if waiting, err := c.promptsWanted(a); waiting || err != nil {
				return err
			}
			for _, known := range people {
				p, err := readApprover(c.Tx(), a, known.ID)
				if err != nil {
					return err
				}
				if p != nil && c.closePrompts(a, p) {
					c.saveApprover(a, p)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
