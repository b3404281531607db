package service_test

import (
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/store"
)

func TestAReminderThatFallsDueDuringASurveyIsSent(t *testing.T) {
	config := staff + teamClient + "tools: {team: {tier: tap, reminders: [30s], approvers: {group: finance, count: 2}}}"
	r := newRig(t, config)
	reps := &afterChange{Store: r.Store, shard: store.ShardOf("rep")}
	r.open(config, reps)
	a := r.ask("1", r.forRep)
	r.prompted(a, "clerk lead")
	r.ok(r.vote(a, "lead", approval.Approve))
	// The survey that follows the vote reads the time in its first change.
	reps.step.Store(new(func() { r.pass(30 * time.Second) }))
	r.attend()
	b, err := r.Service.Ballot(r.ctx, a.ID, "clerk")
	if r.ok(err); b.Approver.Reminded.IsZero() {
		t.Error("the clerk was not reminded")
	}
}
