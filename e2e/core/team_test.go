package core_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const team = `
users:
  - {id: lead, groups: [supervisors]}
  - {id: second, groups: [supervisors], locale: es}
  - {id: third, groups: [supervisors]}
tools:
  refund: {approvers: {group: supervisors, count: 2}, default_expiry: 48h}
  edit: {tier: tap, permit: {for: 1h, uses: 20, same: [path]}}
`

func wantField(t *testing.T, reply *testbed.Reply, name, want string) {
	t.Helper()
	if got := testbed.Field(reply.Body, name); got != want {
		t.Errorf("%s is %s, want %s, in %s", name, got, want, reply.Body)
	}
}

func TestTwoOfThreeApproveOnceAcrossARestart(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Config: team})
		flow := bed.Agent.Gate("refund", testbed.RefundArgs)
		lead, second := bed.Hook.PromptTo(flow.ID, "lead"), bed.Hook.PromptTo(flow.ID, "second")
		if subject := testbed.Field(testbed.Field(testbed.Field(lead.Body, "data"), "subject"), "id"); subject != "u1" || lead.URL == second.URL || lead.Card == second.Card {
			t.Errorf("the prompts are %s and %s", lead.Body, second.Body)
		}
		for range 2 {
			wantField(t, bed.Anyone().Decide(lead, "approve").Want(200, ""), "status", "pending")
		}
		if waiting := bed.Agent.Get("/approvals/" + flow.ID).Body; strings.Contains(waiting, "lead") {
			t.Errorf("the waiting client learnt who approved: %s", waiting)
		}
		bed.Nodes[0].Restart()
		wantField(t, bed.Anyone().Decide(second, "approve").Want(200, ""), "status", "approved")
		granted := flow.Poll().Want(200, "")
		wantField(t, granted, "id_token", "")
		token := testbed.Field(granted.Body, "access_token")
		wantField(t, bed.Redeem(token, testbed.RefundArgs).Want(200, ""), "approvers", `["lead","second"]`)
		bed.Redeem(token, testbed.RefundArgs).Want(409, "already_redeemed")
	})
}

func TestOneNoEndsATeamsRequestWithItsReason(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: team})
	flow := bed.Agent.Gate("refund", testbed.RefundArgs)
	prompt := bed.Hook.PromptTo(flow.ID, "third")
	bed.Anyone().With("Accept", "application/json").Form(prompt.URL, url.Values{"card": {prompt.Card}, "decision": {"deny"}, "reason": {"make it $200"}}).Want(200, "")
	wantField(t, flow.Poll().Want(400, "access_denied"), "reason", "make it $200")
	wantField(t, bed.Agent.Get("/approvals/"+flow.ID), "reason", "make it $200")
}

func TestTooFewApproversAreRefusedAndDoctorSaysWhy(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: strings.Replace(team, "count: 2", "count: 4", 1)})
	bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"refund","args":{}}`).Want(403, "access_denied")
	if got := bed.Run("doctor").Stdout; !strings.Contains(got, "4 of the group supervisors, but too few") {
		t.Error(got)
	}
}

func TestAPermitCoversItsUsesAndNoMoreOnSeveralNodes(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Config: team, Nodes: 2})
		prompt := bed.Agent.Gate("edit", `{"path":"a","n":-1}`).Prompt()
		bed.Anyone().With("Accept", "application/json").Form(prompt.URL, url.Values{"card": {prompt.Card}, "decision": {"approve"}, "permit": {"yes"}}).Want(200, "")
		wantField(t, bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"edit","args":{"path":"b"}}`), "status", "pending")
		var issued atomic.Int64
		var asking sync.WaitGroup
		for i := range 40 {
			asking.Go(func() {
				args := fmt.Sprintf(`{"path":"a","n":%d}`, i)
				got := bed.Agent.On(bed.Nodes[i%2]).JSON("/gate", `{"login_hint":"u1","tool":"edit","args":%s}`, args)
				if token := testbed.Field(got.Body, "access_token"); token != "" {
					issued.Add(1)
					wantField(t, bed.Executor.Redeem(token, "edit", args), "acr", "urn:argseal:permit")
				}
			})
		}
		if asking.Wait(); issued.Load() != 19 {
			t.Errorf("a permit of 20 uses covered %d further calls", issued.Load())
		}
	})
}
