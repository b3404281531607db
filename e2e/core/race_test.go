package core

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
)

// together sends n requests at once, and counts the answers by status and error.
func together(n int, send func(i int) *testbed.Reply) (counts map[string]int, replies []*testbed.Reply) {
	replies = make([]*testbed.Reply, n)
	start := make(chan struct{})
	var sent sync.WaitGroup
	for i := range n {
		sent.Go(func() {
			<-start
			replies[i] = send(i)
		})
	}
	close(start)
	sent.Wait()
	counts = map[string]int{}
	for _, reply := range replies {
		counts[strings.TrimSpace(fmt.Sprint(reply.Status, " ", reply.Field("error")))]++
	}
	return counts, replies
}

func TestAHundredAtOnceYieldOnePromptOneTokenAndOneRedemption(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		_, acks := together(100, func(int) *testbed.Reply { return bed.Agent.Form("/bc-authorize", testbed.Request(nil)) })
		flow := bed.Ask(nil)
		for _, ack := range acks {
			equal(t, "a repeat's id", ack.Want(200, "").Field("approval_id"), flow.ID)
		}
		flow.Approve()
		equal(t, "prompts", len(bed.Hook.Messages("approval.requested")), 1)

		counts, polls := together(100, func(int) *testbed.Reply { return flow.Poll() })
		if got := fmt.Sprint(counts); got != "map[200:1 400 invalid_grant:99]" {
			t.Fatalf("polls: %s", got)
		}
		token := polls[slices.IndexFunc(polls, func(r *testbed.Reply) bool { return r.Status == 200 })].Field("access_token")
		counts, _ = together(100, func(i int) *testbed.Reply {
			return bed.Redeem(token, testbed.RefundArgs, fmt.Sprintf(`"execution_id":"e%d"`, i))
		})
		equal(t, "redemptions", fmt.Sprint(counts), "map[200:1 409 already_redeemed:99]")
	})
}

func TestRacingMovesLeaveOneOutcome(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		for order := range 20 {
			args, params := refund(order)
			flow := bed.Ask(params)
			prompt := flow.Prompt()
			counts, replies := together(2, func(i int) *testbed.Reply { return bed.Anyone().Decide(prompt, []string{"approve", "deny"}[i]) })
			equal(t, "decisions", fmt.Sprint(counts), "map[200:1 409 not_pending:1]")
			if replies[1].Status == 200 {
				flow.Poll().Want(400, "access_denied")
				continue
			}
			token := flow.Token()
			_, replies = together(2, func(i int) *testbed.Reply {
				if i == 0 {
					return bed.Redeem(token, args)
				}
				return bed.Agent.Send("DELETE", "/approvals/"+flow.ID, "", "")
			})
			if got := fmt.Sprint(replies[0].Status, replies[1].Status, flow.Status()); got != "200 409redeemed" && got != "409 200cancelled" {
				t.Errorf("redeem against cancel: %s", got)
			}
		}
	})
}

// Each approval is sent at its own moment around the deadline. Whichever side
// it falls on, the answer and the record must agree.
func TestApprovalRacingExpiryLeavesOneOutcome(t *testing.T) {
	// A late yes can be collected for as long as a token lives.
	each(t, "token_ttl: 5s", func(_ *testing.T, bed *testbed.Bed) {
		const n = 30
		flows, prompts, asked := make([]*testbed.Flow, n), make([]testbed.Message, n), make([]time.Time, n)
		for i := range n {
			_, params := refund(i)
			params["requested_expiry"] = "5"
			flows[i], asked[i] = bed.Ask(params), time.Now()
			prompts[i] = flows[i].Prompt()
		}
		_, replies := together(n, func(i int) *testbed.Reply {
			time.Sleep(time.Until(asked[i].Add(5*time.Second + time.Duration(i-n*2/3)*time.Millisecond)))
			return bed.Anyone().Decide(prompts[i], "approve")
		})
		for i, flow := range flows {
			flow.Await(map[int]string{200: "lapsed", 409: "expired"}[replies[i].Status])
			flow.Poll().Want(400, "expired_token")
		}
	})
}
