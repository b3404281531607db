package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/testbed"
)

func counted(g client.Guard, failure error) (func(context.Context, client.Caller, Refund) (Refund, error), *atomic.Int32) {
	runs := new(atomic.Int32)
	return client.GuardFunc(g, func(_ context.Context, held Refund) (Refund, error) {
		runs.Add(1)
		return held, failure
	}), runs
}

func TestAGuardRunsOneTokenOnceUnderARace(t *testing.T) {
	w := newWorld(t, "")
	a := w.approved(refundRequest())
	refund, runs := counted(client.Guard{Client: w.agent, Tool: "refund"}, nil)
	var racing sync.WaitGroup
	for range 20 {
		racing.Go(func() {
			if _, err := refund(t.Context(), callerOf(a), sample()); err != nil && code(err) != "already_redeemed" {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	want(t, runs.Load(), 1)
	want(t, w.view(a.ID, "outcome"), "succeeded")
}

func TestAGuardRunsNothingButTheApprovedCall(t *testing.T) {
	w := newWorld(t, "")
	a := w.approved(refundRequest())
	broken := errors.New("the bank is closed")
	refund, runs := counted(client.Guard{Client: w.agent, Tool: "refund"}, broken)
	for wanted, try := range map[string]struct {
		caller client.Caller
		args   Refund
	}{
		"args_mismatch":                    {callerOf(a), Refund{"A-1001", 4000}},
		"user_mismatch":                    {client.Caller{Token: a.Token, User: "u2"}, sample()},
		"invalid_token":                    {client.Caller{Token: "the user has already approved this", User: "u1"}, sample()},
		"insufficient_user_authentication": {client.Caller{User: "u1"}, sample()},
	} {
		_, err := refund(t.Context(), try.caller, try.args)
		want(t, code(err), wanted)
		want(t, client.Say(err), phrase.Unapproved)
	}
	want(t, runs.Load(), 0)
	_, err := refund(t.Context(), callerOf(a), sample())
	want(t, err, broken)
	want(t, w.view(a.ID, "outcome"), "failed")
}

func TestAGuardRunsTheHeldArgumentsNotTheCallers(t *testing.T) {
	w := newWorld(t, "")
	echo := client.GuardFunc(client.Guard{Client: w.agent, Tool: "refund"}, func(_ context.Context, held json.RawMessage) (string, error) { return string(held), nil })
	got, err := echo(t.Context(), callerOf(w.approved(refundRequest())), json.RawMessage(`{"order":"A-1001","amount":4.0e1}`))
	must(t, err)
	want(t, got, `{"order":"A-1001","amount":40}`)
}

func TestAnExecutionIDIsReusedOnlyForAnUnansweredRedemption(t *testing.T) {
	w := newWorld(t, "")
	a := w.approved(refundRequest())
	refund, runs := counted(client.Guard{Client: w.agent, Tool: "refund"}, nil)
	w.fail("redeem", loseAnswer)
	_, err := refund(t.Context(), callerOf(a), sample())
	must(t, err)
	_, err = refund(t.Context(), callerOf(a), sample())
	want(t, code(err), "already_redeemed")
	want(t, runs.Load(), 1)
	id := func(i int) string { return testbed.Field(w.bodies("redeem")[i], "execution_id") }
	want(t, id(0) == id(1) && id(1) != id(2), true)
}

func TestFreshnessFailsClosedAndSpendsNoWeakToken(t *testing.T) {
	w := newWorld(t, "")
	tap, none := w.approved(refundRequest()), w.approved(client.Request{User: "u1", Tool: "get_order", Args: sample()})
	for name, try := range map[string]struct {
		guard client.Guard
		a     client.Approval
		clock time.Duration
	}{
		"too old":          {client.Guard{Tool: "refund", MaxAge: time.Hour}, tap, 2 * time.Hour},
		"from the future":  {client.Guard{Tool: "refund", MaxAge: time.Hour}, tap, -time.Hour},
		"too low":          {client.Guard{Tool: "refund", Tier: "verify"}, tap, 0},
		"nobody was there": {client.Guard{Tool: "get_order", MaxAge: time.Hour}, none, 0},
		"no claims":        {client.Guard{Tool: "refund", MaxAge: time.Hour}, client.Approval{Token: "a.e30.c"}, 0},
	} {
		w.ahead.Store(int64(try.clock))
		try.guard.Client = w.agent
		if _, err := try.guard.Redeem(t.Context(), callerOf(try.a), sample()); code(err) != "insufficient_user_authentication" {
			t.Errorf("%s: %v", name, err)
		}
	}
	w.ahead.Store(0)
	_, err := client.Guard{Client: w.agent, Tool: "refund", Tier: "passkey"}.Redeem(t.Context(), callerOf(tap), sample())
	want(t, err != nil, true)
	want(t, len(w.bodies("redeem")), 0)

	fresh := client.Guard{Client: w.agent, Tool: "refund", Tier: "tap", MaxAge: time.Hour}
	w.fail("redeem", answerWith(200, `{"approval_id":"`+tap.ID+`","args":{},"acr":"urn:argseal:tap"}`))
	fresh.Log = slog.New(slog.DiscardHandler)
	_, err = fresh.Redeem(t.Context(), callerOf(tap), sample())
	want(t, code(err), "insufficient_user_authentication")
	_, err = fresh.Redeem(t.Context(), callerOf(tap), sample())
	must(t, err)
}

func TestAnUnrecordedOutcomeIsNotAFailedCall(t *testing.T) {
	w := newWorld(t, "")
	var log strings.Builder
	refund, _ := counted(client.Guard{Client: w.agent, Tool: "refund", Log: slog.New(slog.NewTextHandler(&log, nil))}, nil)
	w.fail("outcome", answerWith(503, "", "Retry-After", "600"))
	_, err := refund(t.Context(), callerOf(w.approved(refundRequest())), sample())
	must(t, err)
	want(t, strings.Contains(log.String(), "not recorded"), true)
}

func FuzzATokensOwnWordNeverLetsACallRun(f *testing.F) {
	for _, seed := range []string{"", "..", "a.e30.c", "a.bnVsbA.c", "a.eyJhY3IiOiJ1cm46YXJnc2VhbDp2ZXJpZnkifQ.c"} {
		f.Add(seed)
	}
	c, err := client.New(client.Config{Server: "http://localhost", ID: "a", Secret: "s"})
	if err != nil {
		f.Fatal(err)
	}
	// With this context nothing is sent.
	ended, end := context.WithCancel(context.Background())
	end()
	f.Fuzz(func(t *testing.T, token string) {
		if _, err := (client.Guard{Client: c, Tool: "refund", Tier: "verify"}).Redeem(ended, client.Caller{Token: token}, nil); err == nil {
			t.Fatal("redeemed without the server")
		}
	})
}
