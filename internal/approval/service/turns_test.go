package service_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/store"
)

// oneTurn lets rep's requests prompt lead once a minute. Each of two clients may make one.
const oneTurn = `
limits: {prompts_per_minute: 1, user_prompts_per_minute: 10}
users: [{id: rep}, {id: lead, groups: [oncall]}]
tools: {team: {tier: tap, approvers: {group: oncall}}}
clients:
  - {id: teamwork, secret: ` + testbed.AgentSecret + `, tools: [team]}
  - {id: other, tools: [team]}
`

func (r *rig) cancel(a *approval.Approval) {
	r.t.Helper()
	_, err := r.Service.Cancel(r.ctx, a.ID, "command", "sample")
	r.ok(err)
}

func TestAPromptThatWasNeverSentGivesItsTurnBack(t *testing.T) {
	for state, wantPrompted := range map[approval.DeliveryState]string{approval.Skipped: "lead", approval.Sent: ""} {
		t.Run(string(state), func(t *testing.T) {
			r := newRig(t, oneTurn)
			first := r.ask("1", r.forRep)
			r.prompted(first, "lead")
			r.cancel(first)
			r.report(first, 0, service.Attempt{State: state})
			r.prompted(r.ask("2", r.forRep, r.by("other")), wantPrompted)
		})
	}
}

// afterChange is a store that runs a step once, after a change on one shard.
type afterChange struct {
	store.Store
	shard store.Shard
	step  atomic.Pointer[func()]
}

func (s *afterChange) Update(ctx context.Context, shard store.Shard, change func(store.Tx) error) error {
	err := s.Store.Update(ctx, shard, change)
	if shard == s.shard {
		if step := s.step.Swap(nil); step != nil {
			(*step)()
		}
	}
	return err
}

func TestARequestThatEndsJustAfterTakingATurnGivesItBack(t *testing.T) {
	r := newRig(t, oneTurn)
	leads := &afterChange{Store: r.Store, shard: store.ShardOf("lead")}
	r.open(oneTurn, leads)
	first := r.ask("1", r.forRep)
	leads.step.Store(new(func() { r.cancel(first) }))
	r.prompted(first, "")
	r.is(first, approval.Cancelled)
	r.prompted(r.ask("2", r.forRep, r.by("other")), "lead")
}
