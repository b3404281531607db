package client_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/client"
)

const team = `  pay: {tier: tap, approvers: {group: finance, count: 2}}
  edit: {tier: tap, permit: {for: 1h, uses: 5}}
users: [{id: u1, email: user@example.com}, {id: a, groups: [finance]}, {id: b, groups: [finance]}, {id: c, groups: [finance]}]
`

func (w *world) next() argsealtest.Prompt {
	w.t.Helper()
	p, err := w.Next(w.t.Context())
	must(w.t, err)
	return p
}

func TestATeamApprovesWithoutTheRequester(t *testing.T) {
	w := newWorld(t, team)
	a, err := w.agent.Start(t.Context(), client.Request{User: "u1", Requester: "b", Tool: "pay"})
	must(t, err)
	first, second := w.next(), w.next()
	want(t, first.Subject, "u1")
	must(t, first.Approve())
	must(t, first.Withdraw())
	must(t, second.Approve())
	want(t, w.view(a.ID, "status"), "pending")
	must(t, first.Approve())
	a, err = w.agent.Collect(t.Context(), a)
	must(t, err)
	want(t, strings.Join(slices.Sorted(slices.Values(a.Approvers)), " "), "a c")

	approvers, err := client.GuardFunc(client.Guard{Client: w.agent, Tool: "pay"}, func(ctx context.Context, _ struct{}) ([]string, error) {
		return client.ExecutionOf(ctx).Approvers, nil
	})(t.Context(), callerOf(a), struct{}{})
	must(t, err)
	want(t, slices.Equal(approvers, a.Approvers), true)
}

func TestAReasonReachesTheAgentAsThePersonsWords(t *testing.T) {
	w := newWorld(t, team)
	w.Answer(func(p argsealtest.Prompt) error { return p.DenyBecause("make it $200") })
	a, err := w.agent.Ask(t.Context(), client.Request{User: "u1", Tool: "pay"})
	must(t, err)
	want(t, a.Reason, "make it $200")
	want(t, a.Say, w.view(a.ID, "say"))
	want(t, strings.HasSuffix(a.Say, `wrote: "make it $200"`), true)
}

func TestAPermitCountsAsTapAndNoMore(t *testing.T) {
	w := newWorld(t, team)
	_, err := w.agent.Start(t.Context(), client.Request{User: "u1", Tool: "edit", Args: sample()})
	must(t, err)
	must(t, w.next().Permit())
	for _, tier := range []string{"", "tap"} {
		a, err := w.agent.Start(t.Context(), client.Request{User: "u1", Tool: "edit"})
		must(t, err)
		want(t, a.Outcome, client.Approved)
		_, err = client.Guard{Client: w.agent, Tool: "edit", Tier: "verify"}.Redeem(t.Context(), callerOf(a), nil)
		want(t, code(err), "insufficient_user_authentication")
		_, err = client.Guard{Client: w.agent, Tool: "edit", Tier: tier}.Redeem(t.Context(), callerOf(a), nil)
		must(t, err)
	}
}
