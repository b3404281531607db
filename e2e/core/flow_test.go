// Package core tests the main job through the built binary.
package core

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const otherArgs = `{"amount":2400,"currency":"USD","order":"8821"}`

// each runs a test on a bed of each store.
func each(t *testing.T, config string, test func(t *testing.T, bed *testbed.Bed)) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		test(t, testbed.Start(t, testbed.Options{Store: store, Config: config}))
	})
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// refund makes a call that no other test on the bed repeats.
func refund(order int) (args string, params testbed.Params) {
	args = `{"amount":240,"currency":"USD","order":"` + strconv.Itoa(order) + `"}`
	return args, testbed.Params{"authorization_details": testbed.Details("refund", args)}
}

func TestATokenWorksOnceAndForTheApprovedArgumentsOnly(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(testbed.Params{"requested_expiry": "300"})
		equal(t, "expires_in", flow.Ack.Field("expires_in"), "300")
		flow.Poll().Want(400, "authorization_pending")
		equal(t, "the decision's answer", flow.Decide("approve").Want(200, "").Field("status"), "approved")

		grant := flow.Poll().Want(200, "")
		token := grant.Field("access_token")
		claims := testbed.Claims(token)
		hash := bed.Command("hash")
		hash.Stdin = strings.NewReader(testbed.RefundArgs)
		equal(t, "args_hash", testbed.Field(claims, "args_hash")+"\n", testbed.Exec(t, hash).Stdout)
		equal(t, "expires_in", grant.Field("expires_in"), "60")
		equal(t, "acr", testbed.Field(claims, "acr"), "urn:argseal:tap")
		flow.Poll().Want(400, "invalid_grant")

		bed.Redeem(token, otherArgs).Want(409, "args_mismatch")
		bed.Redeem(token, testbed.RefundArgs, `"version":"2"`).Want(409, "stale_context")
		bed.Executor.Redeem(token, "get_order", testbed.RefundArgs).Want(409, "tool_mismatch")
		bed.Executor.JSON("/redeem", `{"token":%q,"sub":"u2","tool":"refund","args":%s}`, token, testbed.RefundArgs).Want(409, "user_mismatch")
		bed.Agent.Redeem(token, "refund", testbed.RefundArgs).Want(403, "unauthorized_client")
		bed.Redeem(token+"x", testbed.RefundArgs).Want(400, "invalid_token")
		bed.Redeem(grant.Field("id_token"), testbed.RefundArgs).Want(400, "invalid_token")

		redeemed := bed.Redeem(token, `{ "order":"\u0038821", "currency":"USD", "amount":2.40e2 }`).Want(200, "")
		equal(t, "the held arguments", redeemed.Field("args"), testbed.RefundArgs)
		equal(t, "auth_time", redeemed.Field("auth_time"), testbed.Field(claims, "auth_time"))
		equal(t, "replayed", redeemed.Field("replayed"), "false")
		bed.Redeem(token, testbed.RefundArgs).Want(409, "already_redeemed")
		bed.Agent.Send("DELETE", "/approvals/"+flow.ID, "", "").Want(409, "already_redeemed")
		equal(t, "closed with", testbed.Field(bed.Hook.Await("approval.closed", flow.ID).Body, "data.approval_id"), flow.ID)
	})
}

func TestPlainCIBAEndsAtIssued(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		plain := testbed.Params{"authorization_details": ""}
		flow := bed.Ask(plain)
		if bed.Ask(plain).ID == flow.ID {
			t.Error("requests with no call joined")
		}
		token := flow.Approve().Token()
		equal(t, "args_hash", testbed.Field(testbed.Claims(token), "args_hash"), "")
		bed.Redeem(token, "{}").Want(400, "invalid_token")
		equal(t, "state", flow.Status(), "issued")
	})
}

func TestOnlyARetryOfTheSameExecutionIsReplayed(t *testing.T) {
	each(t, `clients: [{id: other, secret: `+testbed.AgentSecret+`, redeems: [refund]}]`, func(t *testing.T, bed *testbed.Bed) {
		token, first := bed.Ask(nil).Approve().Token(), `"execution_id":"e1"`
		bed.Redeem(token, testbed.RefundArgs, first).Want(200, "")
		equal(t, "replayed", bed.Redeem(token, testbed.RefundArgs, first).Want(200, "").Field("replayed"), "true")
		bed.Redeem(token, testbed.RefundArgs, `"execution_id":"e2"`).Want(409, "already_redeemed")
		bed.Redeem(token, otherArgs, first).Want(409, "already_redeemed")
		bed.Client("other", testbed.AgentSecret).Redeem(token, "refund", testbed.RefundArgs, first).Want(409, "already_redeemed")
	})
}

func TestTheExecutorThatRedeemedRecordsOneOutcome(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(nil).Approve()
		token := flow.Token()
		const outcome = `{"approval_id":%q,"status":%q,"result":{"id": 9007199254740993, "note":"\u003cb>"}}`
		bed.Executor.JSON("/outcome", outcome, flow.ID, "succeeded").Want(409, "conflict")
		bed.Redeem(token, testbed.RefundArgs).Want(200, "")
		bed.Agent.JSON("/outcome", outcome, flow.ID, "succeeded").Want(403, "unauthorized_client")
		bed.Executor.JSON("/outcome", outcome, flow.ID, "fine").Want(400, "invalid_request")
		bed.Executor.JSON("/outcome", outcome, flow.ID, "succeeded").Want(200, "")
		bed.Nodes[0].Restart()
		bed.Executor.JSON("/outcome", outcome, flow.ID, "succeeded").Want(200, "")
		bed.Executor.JSON("/outcome", outcome, flow.ID, "failed").Want(409, "conflict")
		equal(t, "outcome", bed.Agent.Get("/approvals/"+flow.ID).Field("outcome"), "succeeded")
	})
}

func TestANewConversationFindsThePendingApproval(t *testing.T) {
	each(t, `clients: [{id: other, secret: `+testbed.AgentSecret+`, tools: [refund]}]`, func(t *testing.T, bed *testbed.Bed) {
		flow := bed.Ask(nil)
		found := bed.Agent.Get("/approvals?login_hint=%2B1+202-555-0123").Want(200, "")
		equal(t, "the one found", found.Field("approvals.0.approval_id")+found.Field("approvals.0.status"), flow.ID+"pending")
		equal(t, "the repeat's auth_req_id", bed.Ask(nil).AuthReqID, flow.AuthReqID)

		other := bed.Client("other", testbed.AgentSecret)
		equal(t, "another client's list", other.Get("/approvals?login_hint=u1").Field("approvals"), "[]")
		other.Get("/approvals/"+flow.ID).Want(404, "not_found")
		other.Send("DELETE", "/approvals/"+flow.ID, "", "").Want(404, "not_found")
		other.Poll(flow.AuthReqID).Want(400, "invalid_grant")
		bed.Executor.Get("/approvals/"+flow.ID).Want(200, "")
		bed.Executor.Send("DELETE", "/approvals/"+flow.ID, "", "").Want(403, "forbidden")
		equal(t, "no credentials", bed.Anyone().Get("/approvals/"+flow.ID).Status, 401)

		flow.Prompt()
		equal(t, "cancelled", bed.Agent.Send("DELETE", "/approvals/"+flow.ID, "", "").Field("status"), "cancelled")
		flow.Decide("approve").Want(409, "not_pending")
		flow.Poll().Want(400, "invalid_grant")
		equal(t, "prompts", len(bed.Hook.Messages("approval.requested")), 1)
	})
}

func TestTheDemoRunsWithNoSetUp(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(testbed.Binary(t), "demo", "--auto")
	cmd.Dir = t.TempDir()
	result := testbed.Exec(t, cmd)
	_, rest, tampered := strings.Cut(result.Stdout, "refused: args_mismatch")
	_, rest, accepted := strings.Cut(rest, "accepted")
	if result.Exit != 0 || result.Stderr != "" || !tampered || !accepted || !strings.Contains(rest, "refused: already_redeemed") {
		t.Error(result)
	}
}
