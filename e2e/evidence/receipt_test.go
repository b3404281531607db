// Package evidence tries the audit log, receipts and backups on the built program.
package evidence

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const claims = `{"correlation_id":"call-7","agent_id":"voice-2","goal":"settle a complaint","provenance":"the caller said so"}`

// redeemed takes the sample refund all the way, with arguments of its own.
func redeemed(bed *testbed.Bed, args string) *testbed.Flow {
	flow := bed.Ask(testbed.Params{"authorization_details": testbed.Details("refund", args), "request_context": claims})
	bed.Redeem(flow.Approve().Token(), args).Want(http.StatusOK, "")
	return flow
}

func receiptOf(client testbed.Client, id string) *testbed.Reply {
	return client.Get("/approvals/" + id + "/receipt")
}

// verify runs the offline check with the keys that the issuer publishes now.
func verify(bed *testbed.Bed, receipt string, more ...string) testbed.Result {
	keys := bed.Write("jwks.json", bed.Anyone().Get("/.well-known/jwks.json").Want(http.StatusOK, "").Body)
	return bed.Run(append([]string{"verify", bed.Write("receipt.json", receipt), "--keys", keys}, more...)...)
}

// account fetches a receipt, wants it valid, and returns what the verifier says.
func account(t *testing.T, bed *testbed.Bed, client testbed.Client, id string) string {
	t.Helper()
	result := verify(bed, receiptOf(client, id).Want(http.StatusOK, "").Body)
	if result.Exit != 0 {
		t.Fatal(result)
	}
	return result.Stdout
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func fails(t *testing.T, result testbed.Result, cause string) {
	t.Helper()
	if result.Exit != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, cause) {
		t.Errorf("want exit 1 and %q, got %v", cause, result)
	}
}

func TestAReceiptProvesTheCallToAStranger(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Prefix: "/auth"})
		flow := bed.Ask(testbed.Params{"request_context": claims})
		receiptOf(bed.Agent, flow.ID).Want(http.StatusConflict, "not_pending")
		holds(t, account(t, bed, bed.Agent, flow.Approve().ID), "Its status is approved")

		token := flow.Token()
		bed.Redeem(token, `{"amount":2400}`).Want(http.StatusConflict, "args_mismatch")
		bed.Redeem(token, testbed.RefundArgs).Want(http.StatusOK, "")
		bed.Executor.JSON("/outcome", `{"approval_id":%q,"status":"succeeded","result":{"ledger":12345678901234567891}}`, flow.ID).Want(http.StatusOK, "")

		receipt := receiptOf(bed.Executor, flow.ID).Want(http.StatusOK, "")
		if receipt.Field("call.args") != testbed.RefundArgs {
			t.Errorf("the arguments read as %s", receipt.Field("call.args"))
		}
		lacks(t, receipt.Body, flow.Prompt().URL, "/a/", flow.AuthReqID, token, "user@example.com", "2025550123", "127.0.0.1")

		// This sorts members, escapes <, > and &, and passes numbers through float64.
		var parsed map[string]any
		if err := json.Unmarshal([]byte(receipt.Body), &parsed); err != nil {
			t.Fatal(err)
		}
		rewritten, _ := json.MarshalIndent(parsed, "", "\t")
		result := verify(bed, "\ufeff"+strings.ReplaceAll(string(rewritten), "\n", "\r\n"))
		holds(t, result.String(), "exit 0", "u1 approved refund for agent", "through the link sent by webhook", `"amount": 240`,
			"Refund $240.00 USD on order 8821", "Approve refund of $240 to order #8821", "call-7", "voice-2", "settle a complaint",
			"args_mismatch", "payments redeemed it", "12345678901234567891", testbed.Field(testbed.Claims(token), "jti"))

		fails(t, verify(bed, strings.ReplaceAll(receipt.Body, `"amount":240`, `"amount":24`)), "changed after it was signed")
	})
}

func TestEveryKindOfEndHasAReceipt(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	allowed := bed.Agent.Gate("get_balance", `{}`, `"binding_message":"Just looking"`)
	holds(t, account(t, bed, bed.Agent, allowed.ID), "Policy allowed get_balance", "Just looking")

	spoken := bed.Agent.Gate("add_calendar_hold", `{"day":"Monday"}`)
	bed.Agent.JSON("/approvals/"+spoken.ID+"/confirm", `{"answer":"yes","narration":"Hold Monday?","execution_started":true,"audio_digest":"sha256:abc"}`).Want(http.StatusOK, "")
	holds(t, account(t, bed, bed.Agent, spoken.ID), "by voice, as the client reported it", "Hold Monday?", "sha256:abc", "Already running")

	denied := bed.Ask(nil)
	denied.Decide("deny").Want(http.StatusOK, "")
	holds(t, account(t, bed, bed.Agent, denied.ID), "did not approve it", "u1 said no")

	plain := bed.Ask(testbed.Params{"authorization_details": ""})
	plain.Approve().Token()
	holds(t, account(t, bed, bed.Agent, plain.ID), "a request with no call", "Its status is issued.")

	late := bed.Ask(testbed.Params{"authorization_details": testbed.Details("refund", `{"note":"\u001b[2J\u202e\u009b"}`), "requested_expiry": "1"})
	late.Await("expired")
	text := account(t, bed, bed.Agent, late.ID)
	holds(t, text, "Its status is expired", "[U+202E]")
	lacks(t, text+bed.MustRun("audit", "export")+bed.MustRun("audit", "receipt", late.ID), "\x1b", "\u202e", "\u009b")
}

func TestAReceiptOutlivesTheApprovalAndTheSigningKey(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Config: "retention: 1s"})
		flow := bed.Ask(nil)
		flow.Decide("deny").Want(http.StatusOK, "")
		old := receiptOf(bed.Agent, flow.ID).Want(http.StatusOK, "").Body
		oldKeys := bed.Write("old-jwks.json", bed.Anyone().Get("/.well-known/jwks.json").Body)

		bed.MustRun("keys", "rotate", "--now")
		bed.Nodes[0].Restart()
		testbed.Eventually(t, "the approval to leave the working set", func() bool { return bed.Agent.Get("/approvals/"+flow.ID).Status == http.StatusNotFound })

		holds(t, verify(bed, old).String(), "exit 0")
		holds(t, account(t, bed, bed.Agent, flow.ID), "u1 said no")
		fails(t, bed.Run("verify", "receipt.json", "--keys", oldKeys), "not among the keys given")
		holds(t, bed.MustRun("audit", "verify", "--checkpoint", bed.Write("old.json", old)), "It continues the checkpoint")
	})
}

func TestAReceiptIsOnlyForThoseWhoMayKnow(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: `
clients:
  - {id: other, secret: sample-other-secret-0123456789abcdef, scopes: [openid, "payments:write"], tools: ["*"], conceal_users: true}`})
	other := bed.Client("other", "sample-other-secret-0123456789abcdef")
	flow := redeemed(bed, testbed.RefundArgs)
	if status := receiptOf(bed.Anyone(), flow.ID).Status; status != http.StatusUnauthorized {
		t.Errorf("with no credentials: %d", status)
	}
	hidden, unknown := receiptOf(other, flow.ID).Want(http.StatusNotFound, "not_found"), receiptOf(other, "nonsense")
	if hidden.Body != unknown.Body {
		t.Errorf("another's approval answers %s, and none %s", hidden.Body, unknown.Body)
	}

	known, decoy := other.Ask(nil), other.Ask(testbed.Params{"login_hint": "nobody@example.com"})
	known.Decide("seen").Want(http.StatusOK, "")
	for _, code := range []string{"not_pending", "conflict"} {
		a, b := receiptOf(other, known.ID).Want(http.StatusConflict, code), receiptOf(other, decoy.ID)
		if a.Body != b.Body || a.Status != b.Status {
			t.Errorf("a real user answers %s, and a decoy %s", a.Body, b.Body)
		}
		for _, id := range []string{known.ID, decoy.ID} {
			other.Send(http.MethodDelete, "/approvals/"+id, "", "")
		}
	}
	receiptOf(other, other.Gate("get_balance", `{}`).ID).Want(http.StatusConflict, "conflict")
	other.Get("/audit/checkpoint").Want(http.StatusForbidden, "forbidden")
	holds(t, account(t, bed, other, other.Ask(nil).Approve().ID), "u1 approved refund for other")
	holds(t, verify(bed, bed.MustRun("audit", "receipt", known.ID)).String(), "exit 0", "cancelled")
}
