package service_test

import (
	"context"
	"errors"
	"testing"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

func TestDisablingSomeoneWhoVotedBeforeTheyWereAskedCancelsAtOnce(t *testing.T) {
	r := teamRig(t, "approvers: {group: supervisors}")
	a := r.ask("1", r.forRep)
	r.ok(r.vote(a, "second", approval.Approve))
	r.is(a, approval.Approved)
	r.ok(r.Service.SetDisabled(r.ctx, "second", true, "command"))
	r.is(a, approval.Cancelled)
}

// shardDown is a store in which one shard takes no changes.
type shardDown struct {
	store.Store
	shard store.Shard
}

func (s shardDown) Update(ctx context.Context, shard store.Shard, change func(store.Tx) error) error {
	if shard == s.shard {
		return errors.New("this shard is down")
	}
	return s.Store.Update(ctx, shard, change)
}

func TestAVoteThatCannotBeListedInItsVotersInboxDoesNotCount(t *testing.T) {
	if store.ShardOf("second") == store.ShardOf("rep") {
		t.Fatal("the voter and the user need different shards")
	}
	config := staff + "tools: {team: {tier: tap, approvers: {group: supervisors}}}\n" + teamClient
	r := newRig(t, config)
	a := r.ask("1", r.forRep)
	r.open(config, shardDown{r.Store, store.ShardOf("second")})
	if err := r.vote(a, "second", approval.Approve); err == nil || refusal.From(err) != nil {
		t.Errorf("got %v, want an outage", err)
	}
	r.is(a, approval.Pending)
}

func TestAnOutsidersAnswerShowsThemNothing(t *testing.T) {
	r := teamRig(t, "approvers: {group: supervisors}")
	a := r.ask("1", r.forRep)
	r.refused(r.vote(a, "clerk", approval.Approve), refusal.NotFound)
	if listed := r.inbox("clerk"); len(listed) != 0 {
		t.Errorf("their inbox shows %d requests", len(listed))
	}
}
