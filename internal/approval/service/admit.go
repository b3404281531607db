package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// admit is the atomic part of a Submission. Any refusal undoes all of it.
func (c *change) admit(q *admission) (*approval.Approval, error) {
	profile, err := records.Profile.Get(c.Change)
	if err != nil {
		return nil, err
	}
	if profile.Disabled && !q.request.Concealed {
		return nil, unknownUser()
	}
	if a, found, err := c.findByKey(q); err != nil || found && (q.trial || !q.outdates(a)) {
		return a, err
	}
	throttle, err := c.throttle(q.Client.ID)
	if err != nil {
		return nil, err
	}
	history, err := c.callHistory(q.request.Call)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(throttle.refuseIfMuted(profile), history.refuseIfDenied(q.Client.ID, profile)); err != nil {
		return nil, err
	}

	corrected, err := c.findCorrection(q)
	if err != nil {
		return nil, err
	}
	a, joined, outdated, err := c.joinOrDraft(q, history, profile, corrected.ended)
	if err != nil {
		return nil, err
	}
	replaced, err := c.supersede(q, corrected, a)
	if err != nil {
		return nil, err
	}
	replaced = cmp.Or(replaced, outdated)
	// Until the back end has named its revision, any open approval of the call may be the one to join.
	mayJoin := joined || q.trial && history.Open[joinKey(&q.request)].ID != ""
	if q.unprompted = mayJoin || a.Request.Needs.Tier < tier.Tap || a.Assurance != nil; q.unprompted {
		err = c.service.allowances.check(c.service.spenderOf(&q.request))
	} else {
		err = throttle.count(a)
	}
	if err != nil || q.trial {
		return nil, err
	}
	c.rememberKey(q, a)
	if joined {
		c.join(q, a)
		return a, nil
	}
	history.add(a)
	c.listToolCall(q, a)
	return a, c.create(q, a, profile, replaced)
}

// joinOrDraft returns the approval that the request repeats, or a new one. It
// supersedes those that are out of date, and returns the id of one of them.
func (c *change) joinOrDraft(q *admission, history callHistory, profile *person.Profile, corrected []*approval.Approval) (a *approval.Approval, joined bool, replaced string, err error) {
	stale, err := history.outdated(q)
	if err != nil {
		return nil, false, "", err
	}
	a, joined, err = history.joinable(&q.request)
	switch {
	case err != nil:
		return nil, false, "", err
	case joined && q.outdates(a):
		joined = false
	case joined && a.State == approval.Pending && profile.DevicesChangedSince(a.Request.Created):
		// A key cannot approve a request that is older than itself, nor can a link
		// once a device is removed. After either, the person needs the repeat to be a new request.
		joined, stale = false, append(stale, a)
	}
	if !joined {
		found := warnings{repeat: history.ranLately(profile)}
		if found.other, err = c.otherCall(q, profile, slices.Concat(stale, corrected)); err == nil {
			a, err = c.draft(q, profile, found)
		}
		if err != nil {
			return nil, false, "", err
		}
	}
	for _, old := range stale {
		replaced, err = old.ID, cmp.Or(err, c.replace(old, a))
	}
	return a, joined, replaced, err
}

// draft makes a new approval, which is in no state yet. It has an assurance and
// no card if nobody needs to be asked.
func (c *change) draft(q *admission, profile *person.Profile, found warnings) (a *approval.Approval, err error) {
	r := q.request
	a = &approval.Approval{ID: approval.NewID(c.Now(), uint8(c.Shard())).String(), Request: &r, Facts: q.facts, Callback: q.Callback}
	r.Created, r.Expires = c.Now(), c.Now().Add(c.service.parts.Config.Lifetime(q.ruling.Tool, q.Expiry))
	r.Correlation = cmp.Or(r.Correlation, a.ID)
	r.Decoy = r.Decoy || profile.Disabled
	if r.Needs.Tier == tier.None {
		a.Assurance = &approval.Assurance{Met: tier.None, AMR: []string{}, AuthTime: c.Now()}
		return a, nil
	}
	if a.Assurance, err = c.usePermit(q, profile); a.Assurance != nil || err != nil {
		r.Permit = nil
		return a, err
	}
	q.warnings = found
	switch {
	case q.trial:
		r.Card = &card.Card{}
		return a, nil
	case q.cards.warnings != found:
		return nil, errOtherCards
	}
	r.Card, r.CardDigest, r.Narration = q.cards.own, q.cards.digest, q.cards.narration
	if q.ruling.Approvers != nil && !r.Decoy {
		c.formTeam(q, a)
	}
	return a, nil
}

func (c *change) create(q *admission, a *approval.Approval, profile *person.Profile, replaced string) error {
	r := a.Request
	body := q.firstEvent(r)
	body.Related = replaced
	switch {
	case a.Assurance != nil:
		a.Token = c.newToken(q.Holder)
		body.Assurance, body.Token = a.Assurance, a.Token
		return c.move(a, approval.Issued, body)
	case r.Needs.Tier == tier.Voice || r.Decoy:
		return c.move(a, approval.Pending, body)
	case a.Team != nil:
		body.Requirements = a.Team.Requirements.Clone()
	default:
		c.startDeliveries(a, r.User, c.service.plan(r, q.ruling.Tool, q.user, profile))
	}
	c.scheduleReminder(a, q.ruling.Tool)
	if err := c.move(a, approval.Pending, body); err != nil {
		return err
	}
	return c.endIfUnreachable(a)
}

func (c *change) join(q *admission, a *approval.Approval) {
	if q.Callback != nil {
		a.Callback = q.Callback
		if a.State == approval.Approved {
			c.callBack(a)
		}
	}
	c.save(a)
	c.recordFor(a, event.RequestJoined, event.Body{Claimed: q.Context})
}

const keyLifetime = 24 * time.Hour

// keyed is what an idempotency key was first used for.
type keyed struct {
	Approval string `json:"approval"`
	Request  string `json:"request"`
}

var idempotencyKeys = records.Define[keyed]("key", records.BackedUp, records.Erased)

func (q *admission) keyNote() records.Note[keyed] {
	return idempotencyKeys.For(records.Fingerprint(q.Client.ID, q.IdempotencyKey))
}

// keyedRequest names the request as the client sent it. With no call, the
// scopes and the message are all that tells two requests apart.
func (q *admission) keyedRequest() string {
	if call := q.Call; call != nil {
		return records.Fingerprint(callName(call), call.Revision) + q.request.Requester
	}
	return records.Fingerprint(append(sorted(q.Scopes), q.Message)...)
}

func (c *change) findByKey(q *admission) (a *approval.Approval, found bool, err error) {
	if q.IdempotencyKey == "" {
		return nil, false, nil
	}
	first, err := q.keyNote().Get(c.Change)
	if err != nil {
		return nil, false, err
	}
	if a, found, err = c.loadIfKept(first.Approval); !found {
		return nil, false, err
	}
	// An approval of another route, or of a lower tier than the route accepts, could not be collected.
	if first.Request != q.keyedRequest() || a.Request.Route != q.Route || a.Request.Needs.Tier < q.Floor {
		return nil, false, refusal.New(refusal.IdempotencyConflict, "this idempotency_key was used for another request in the last 24 hours; use a new key for a new call")
	}
	return a, !a.AskAgain(), nil
}

func (c *change) rememberKey(q *admission, a *approval.Approval) {
	if q.IdempotencyKey != "" {
		a.Keep = c.Now().Add(keyLifetime)
		q.keyNote().Put(c.Change, &keyed{a.ID, q.keyedRequest()}, a.Keep)
	}
}
