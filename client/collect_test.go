package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/argseal/argseal/client"
)

func TestALostAnswerWithTheTokenIsCollectedAgain(t *testing.T) {
	w := newWorld(t, "")
	w.fail("oauth", loseAnswer, loseAnswer)
	a := w.approved(refundRequest())
	want(t, len(w.bodies("gate")), 1)
	_, err := client.Guard{Client: w.agent, Tool: "refund"}.Redeem(t.Context(), callerOf(a), sample())
	must(t, err)
}

func TestALostAnswerToASpokenYesIsCollectedAgain(t *testing.T) {
	w := newWorld(t, "")
	w.fail("approvals", loseAnswer)
	w.approved(client.Request{User: "u1", Tool: "hold", Confirm: func(context.Context, string) (bool, error) { return true, nil }})
}

func TestOnlyTheStoredApprovalCollectsItsTokenAgain(t *testing.T) {
	w := newWorld(t, "")
	started, err := w.agent.Start(t.Context(), refundRequest())
	must(t, err)
	joined, err := w.agent.Start(t.Context(), refundRequest())
	must(t, err)
	stored, err := json.Marshal(started)
	must(t, err)
	p, err := w.Next(t.Context())
	must(t, errors.Join(err, p.Approve()))
	_, err = w.agent.Collect(t.Context(), started)
	must(t, err)

	var resumed client.Approval
	must(t, json.Unmarshal(stored, &resumed))
	for outcome, a := range map[client.Outcome]client.Approval{client.Approved: resumed, client.Lost: joined} {
		a, err = w.Client.Wait(t.Context(), a)
		must(t, err)
		a, err = w.Client.Collect(t.Context(), a)
		must(t, err)
		want(t, a.Outcome, outcome)
	}
}

func TestAYesIsCollectedAfterAnOutageThatOutlastsTheRequest(t *testing.T) {
	w := newWorld(t, "")
	a, err := w.agent.Start(t.Context(), refundRequest())
	must(t, err)
	p, err := w.Next(t.Context())
	must(t, errors.Join(err, p.Approve()))
	a.Expires = time.Now().Add(time.Minute)
	w.fail("oauth", answerWith(503, "", "Retry-After", "70"))
	a, err = w.agent.Collect(t.Context(), a)
	must(t, err)
	want(t, a.Outcome, client.Approved)
}
