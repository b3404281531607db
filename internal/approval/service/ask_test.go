package service_test

import (
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

func TestOnlyATrueRepeatJoins(t *testing.T) {
	r := newRig(t, "")
	first := r.ask("240")
	for name, differ := range map[string]option{
		"client": r.by("other"), "route": gate,
		"user":     func(a *service.Submission) { a.Hint = "u2" },
		"scope":    func(a *service.Submission) { a.Scopes = []string{"email"} },
		"tier":     func(a *service.Submission) { a.Floor = tier.Verify },
		"version":  func(a *service.Submission) { a.Call.Version = "2" },
		"resource": func(a *service.Submission) { a.Call.Resource = "2" },
	} {
		if r.ask("240", differ).ID == first.ID {
			t.Errorf("joined with another %s", name)
		}
	}
	r.ok(r.decide(first, approval.Approve))
	if r.ask("240.0").ID != first.ID {
		t.Error("a repeat did not join the approved call")
	}
	_, err := r.poll(first)
	r.ok(err)
	if r.ask("240").ID == first.ID {
		t.Error("a repeat joined a call whose token is out")
	}
}

func TestTheCardWarnsForTenMinutesThatTheCallRan(t *testing.T) {
	r := newRig(t, "default_expiry: 30s")
	first := r.issued(r.ask("240"))
	r.ok(r.redeem(first, ""))
	r.pass(9 * time.Minute)
	soon := r.ask("240", r.by("other"))
	r.pass(time.Minute)
	if got := [3]int{len(first.Request.Card.Warnings), len(soon.Request.Card.Warnings), len(r.ask("240").Request.Card.Warnings)}; got != [3]int{0, 1, 0} {
		t.Errorf("warnings at first, after 9 and after 10 minutes: %v", got)
	}
}

func TestAnIdempotencyKeyHoldsForADayInAnyState(t *testing.T) {
	r := newRig(t, "retention: 1m")
	first := r.ask("240", keyed("k"))
	r.ok(r.decide(first, approval.Deny))
	r.pass(24*time.Hour - time.Second)
	if again := r.ask("240", keyed("k")); again.ID != first.ID || again.State != approval.Denied {
		t.Errorf("got %s in state %s", again.ID, again.State)
	}
	r.refuses(refusal.IdempotencyConflict, "241", keyed("k"))
	r.ask("241", keyed("k"), r.by("other"))
	r.pass(time.Second)
	r.is(r.ask("241", keyed("k")), approval.Pending)
}

func TestAKeyCannotCarryAnAllowedCallToTheTokenEndpoint(t *testing.T) {
	r := newRig(t, "")
	r.is(r.ask("1", tool("get_x"), gate, keyed("k")), approval.Issued)
	r.refuses(refusal.IdempotencyConflict, "1", tool("get_x"), keyed("k"))
}

func TestACorrectionSupersedesUntilTheCallHasRun(t *testing.T) {
	r := newRig(t, "")
	pending := r.ask("1")
	issued := r.issued(r.ask("2", correcting(pending.ID)))
	r.refused(r.decide(pending, approval.Approve), refusal.NotPending)
	r.polls(pending, refusal.InvalidGrant)

	r.refuses(refusal.InvalidRequest, "3", correcting(issued.ID), r.by("other"))
	r.refuses(refusal.InvalidRequest, "3", correcting(issued.ID), func(a *service.Submission) { a.Hint = "u2" })
	ran := r.issued(r.ask("3", correcting(issued.ID)))
	r.refused(r.redeem(issued, ""), refusal.Superseded)
	r.ok(r.redeem(ran, ""))
	r.refuses(refusal.AlreadyRedeemed, "4", correcting(ran.ID))
}

func TestALaterCallInAConversationSupersedesTheEarlier(t *testing.T) {
	r := newRig(t, "tools: {send: {tier: tap, parallel: true}}")
	spared := []*approval.Approval{
		r.ask("10", within("c2")), r.ask("11", within("c1"), r.by("other")), r.ask("12", within("c1"), tool("delete_environment")),
		r.ask("13", within("c1"), tool("send")), r.ask("14", within("c1"), tool("get_x"), gate),
	}
	first := r.issued(r.ask("1", within("c1")))
	again := r.ask("1", within("c1"))
	r.is(first, approval.Issued)
	r.ask("2", within("c1"))
	r.ask("2", within("c1"), tool("send"))
	r.ask("2", within("c1"), tool("get_x"), gate)
	r.is(first, approval.Superseded)
	r.is(again, approval.Superseded)
	for _, a := range spared {
		r.is(a, a.State)
	}
}

func TestADenialStandsForTenMinutesAndAReportMutesForTwenty(t *testing.T) {
	r := newRig(t, "")
	r.ok(r.decide(r.ask("240"), approval.Deny))
	r.pass(10*time.Minute - time.Second)
	r.refuses(refusal.AccessDenied, "240")
	r.refuses(refusal.AccessDenied, "240", gate, keyed("new"), func(a *service.Submission) { a.Call.Revision = "2" })
	r.ask("241")
	r.pass(time.Second)

	reported := r.ask("240")
	r.ok(r.decide(reported, approval.Report))
	r.pass(20*time.Minute - time.Second)
	r.refuses(refusal.AccessDenied, "1", tool("get_x"), gate)
	r.ask("1", r.by("other"))
	r.ask("1", func(a *service.Submission) { a.Hint = "u2" })
	r.pass(time.Second)
	r.ask("1")
	if got := r.events(reported.ID); got != "approval.pending approval.denied client.reported" {
		t.Error(got)
	}
	if got := strings.Count(r.events(""), "request.refused"); got != 3 {
		t.Errorf("%d refusals were recorded", got)
	}
}

func TestLimitsCountPromptsAndSayWhenToComeBack(t *testing.T) {
	r := newRig(t, "limits: {prompts_per_minute: 3, pending: 2, user_prompts_per_minute: 4}")
	first := r.ask("1")
	r.pass(10 * time.Second)
	second := r.ask("2")
	r.refuses(refusal.TooManyRequests, "3")
	r.ask("2")
	r.ask("3", tool("get_x"), gate)
	r.ask("3", tool("add_calendar_hold"), gate)
	r.ask("3", correcting(first.ID))

	_, err := r.try("4", correcting(second.ID))
	r.refused(err, refusal.TooManyRequests)
	if wait := refusal.From(err).RetryAfter; wait != 50*time.Second {
		t.Errorf("Retry-After is %v", wait)
	}
	r.is(second, approval.Pending)
	r.ask("5", r.by("other"))
	r.refuses(refusal.TooManyRequests, "6", r.by("other"))
	r.pass(50 * time.Second)
	r.ask("4", correcting(second.ID))
}

func TestTheShortestOfTheExpiriesWins(t *testing.T) {
	r := newRig(t, "tools: {short: {tier: tap, expiry: 20s}}")
	long := func(a *service.Submission) { a.Expiry = 48 * time.Hour }
	for want, a := range map[time.Duration]*approval.Approval{5 * time.Minute: r.ask("1"), time.Hour: r.ask("2", long), 20 * time.Second: r.ask("3", long, tool("short"))} {
		if got := a.Request.Expires.Sub(a.Request.Created); got != want {
			t.Errorf("lasts %v, want %v", got, want)
		}
	}
}

func (r *rig) enrol() {
	r.ok(r.Records.Change(r.ctx, "u1", func(c *records.Change) error {
		records.Profile.Put(c, &person.Profile{Devices: []person.Device{{ID: "d1", Kind: person.Passkey, Verifies: true, Enrolled: c.Now()}}}, time.Time{})
		return nil
	}))
}

func TestARepeatAfterEnrollingIsANewRequest(t *testing.T) {
	r := newRig(t, "")
	before := r.ask("1")
	r.pass(time.Second)
	r.enrol()
	after := r.ask("1")
	r.is(before, approval.Superseded)
	if r.ask("1").ID != after.ID {
		t.Error("the next repeat did not join")
	}
}

func TestWithNoChannelOnlyAnInboxKeepsARequestAlive(t *testing.T) {
	r := newRig(t, "channels: null")
	r.polls(r.ask("1"), refusal.TransactionFailed)
	r.enrol()
	r.is(r.ask("1"), approval.Pending)
}
