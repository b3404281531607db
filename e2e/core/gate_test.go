package core

import (
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const spokenYes = `{"answer":"yes","narration":"Hold Friday.","execution_started":false}`

// shape is an answer's status and the names of its members.
func shape(reply *testbed.Reply) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal([]byte(reply.Body), &members)
	return strings.Join(append(slices.Sorted(maps.Keys(members)), reply.Field("status"), reply.Field("error"), reply.Field("say")), " ")
}

func TestASpokenAnswerSettlesTierVoiceAndNothingHigher(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		hold := bed.Agent.Gate("add_calendar_hold", `{"day":"Friday"}`)
		if hold.Ack.Field("status") != "confirm" || !strings.Contains(hold.Ack.Field("narration"), "Friday") || hold.AuthReqID != "" {
			t.Fatal(hold.Ack.Body)
		}
		route := "/approvals/" + hold.ID + "/confirm"
		bed.Executor.JSON(route, spokenYes).Want(403, "forbidden")
		bed.Agent.JSON(route, `{"answer":"maybe"}`).Want(400, "invalid_request")
		issued := bed.Agent.JSON(route, spokenYes).Want(200, "")
		equal(t, "scope and ID token", testbed.Field(testbed.Claims(issued.Field("access_token")), "scope")+issued.Field("id_token"), "")
		bed.Agent.JSON(route, spokenYes).Want(409, "not_pending")
		equal(t, "acr", bed.Executor.Redeem(issued.Field("access_token"), "add_calendar_hold", `{"day":"Friday"}`).Field("acr"), "urn:argseal:voice")

		no := bed.Agent.Gate("add_calendar_hold", `{"day":"Monday"}`)
		equal(t, "a no", bed.Agent.JSON("/approvals/"+no.ID+"/confirm", `{"answer":"no"}`).Field("status"), "denied")
		equal(t, "prompts", len(bed.Hook.Messages("approval.requested")), 0)

		for _, higher := range []*testbed.Flow{
			bed.Agent.Gate("refund", testbed.RefundArgs),
			bed.Agent.Gate("delete_environment", `{}`),
			bed.Agent.Gate("add_calendar_hold", `{"day":"Sunday"}`, `"no_voice":true`),
			bed.Ask(testbed.Params{"scope": "openid", "authorization_details": testbed.Details("add_calendar_hold", `{}`)}),
		} {
			bed.Agent.JSON("/approvals/"+higher.ID+"/confirm", spokenYes).Want(403, "forbidden")
			equal(t, "state", higher.Status(), "pending")
		}
	})
}

func TestTheWaitingClientGetsNothingThatApprovesOrNamesTheTier(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		var shapes [2]string
		for i, flow := range []*testbed.Flow{bed.Agent.Gate("refund", testbed.RefundArgs), bed.Agent.Gate("delete_environment", `{}`)} {
			prompt := flow.Prompt()
			for _, reply := range []*testbed.Reply{
				flow.Ack, flow.Poll(), bed.Agent.Get("/approvals/" + flow.ID), bed.Agent.Get("/approvals?login_hint=u1"),
				bed.Agent.Get("/approvals/" + flow.ID + "/receipt"), bed.Agent.JSON("/approvals/"+flow.ID+"/confirm", spokenYes),
			} {
				shapes[i] += shape(reply) + reply.Field("error_description") + "\n"
				for _, hidden := range []string{path.Base(prompt.URL), prompt.Card, "webhook", `"tap"`, ":tap", "verify"} {
					if strings.Contains(reply.Body, hidden) {
						t.Errorf("%q is in %s", hidden, reply.Body)
					}
				}
			}
			for _, secret := range []string{flow.ID, flow.AuthReqID, flow.AuthReqID[:44]} {
				bed.Anyone().Decide(testbed.Message{URL: "/a/" + secret, Card: prompt.Card}, "approve").Want(404, "not_found")
			}
		}
		equal(t, "tap against verify", shapes[0], shapes[1])
	})
}

func TestToAConcealingClientAnUnknownUserIsOneWhoNeverAnswers(t *testing.T) {
	each(t, "clients: [{id: agent, conceal_users: true}]\nusers: [{id: u2, disabled: true}]", func(t *testing.T, bed *testbed.Bed) {
		see := func(hint string) (seen string, token string) {
			flow := bed.Ask(testbed.Params{"login_hint": hint})
			equal(t, "a repeat in capitals", bed.Ask(testbed.Params{"login_hint": strings.ToUpper(hint)}).ID, flow.ID)
			gate := func(tool string) *testbed.Reply {
				return bed.Agent.JSON("/gate", `{"login_hint":%q,"tool":%q,"args":{}}`, hint, tool).Want(200, "")
			}
			lookup, list := gate("get_balance"), bed.Agent.Get("/approvals?login_hint="+url.QueryEscape(hint))
			for _, reply := range []*testbed.Reply{
				flow.Ack, flow.Poll(), bed.Agent.Get("/approvals/" + flow.ID), lookup, gate("add_calendar_hold"), gate("delete_environment"), list,
				bed.Agent.Send("DELETE", "/approvals/"+flow.ID, "", ""), bed.Agent.Get("/approvals/" + flow.ID + "/receipt"),
			} {
				seen += shape(reply) + "\n"
			}
			token = lookup.Field("access_token")
			return seen + list.Field("approvals.1.tool") + testbed.Field(testbed.Claims(token), "sub")[:1], token
		}
		known, token := see("user@example.com")
		bed.Executor.Redeem(token, "get_balance", "{}").Want(200, "")
		for _, hint := range []string{"nobody@example.com", "second@example.com"} {
			unknown, token := see(hint)
			equal(t, hint, unknown, known)
			for _, sub := range []string{"u2", testbed.Field(testbed.Claims(token), "sub")} {
				bed.Executor.JSON("/redeem", `{"token":%q,"sub":%q,"tool":"get_balance","args":{}}`, token, sub).Want(409, "user_mismatch")
			}
		}
		for _, prompt := range bed.Hook.Messages("approval.requested") {
			equal(t, "who was prompted", testbed.Field(prompt.Body, "data.user.id"), "u1")
		}
	})
}

func TestBadInputIsRefusedWithItsCauseAndPromptsNobody(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	const call = `"login_hint":"u1","tool":"refund","args":{}`
	for _, tc := range []struct{ route, body, code, cause string }{
		{"/gate", `{`, "invalid_request", "not valid JSON"},
		{"/gate", `[]`, "invalid_request", "wrong kind"},
		{"/gate", `{"tool":"refund","args":{}}`, "invalid_request", "login_hint is missing"},
		{"/gate", `{"login_hint":7,"tool":"refund","args":{}}`, "invalid_request", "/login_hint"},
		{"/gate", `{"login_hint":"nobody","tool":"refund","args":{}}`, "unknown_user_id", "user"},
		{"/gate", `{` + call + `,"tool":"get_x"}`, "invalid_request", "repeated"},
		{"/gate", `{` + call + `,"scope":"nosuch"}`, "invalid_scope", "nosuch"},
		{"/gate", `{` + call + `,"requested_expiry":0}`, "invalid_request", "requested_expiry"},
		{"/gate", `{` + call + `,"binding_message":"a\u202eb"}`, "invalid_binding_message", "U+202E"},
		{"/gate", `{` + call + `,"request_context":{"goal":1}}`, "invalid_request", "/goal"},
		{"/gate", `{` + call + `,"supersedes":"nosuch"}`, "invalid_request", "supersedes"},
		{"/gate", `{"login_hint":"u1","tool":"unlisted","args":{}}`, "invalid_authorization_details", "unlisted"},
		{"/gate", `{"login_hint":"u1","tool":"refund","args":{"a":1,"a":2}}`, "invalid_authorization_details", "/a"},
		{"/gate", `{"login_hint":"u1","tool":"refund","args":{"amount":1,"Amount":2}}`, "invalid_authorization_details", "case"},
		{"/redeem", `{"token":"t","tool":"refund","args":{}}`, "invalid_request", "sub"},
		{"/redeem", `{"token":"t","sub":"u1","tool":"refund","args":{"n":1e400}}`, "invalid_request", "/n"},
		{"/outcome", `{"status":"failed"}`, "invalid_request", "approval_id"},
	} {
		if got := bed.Agent.JSON(tc.route, "%s", tc.body).Want(400, tc.code).Field("error_description"); !strings.Contains(got, tc.cause) {
			t.Errorf("%s: %q does not name %q", tc.body, got, tc.cause)
		}
	}
	bed.Agent.JSON("/gate", `{%s,"pad":%q}`, call, strings.Repeat("x", 1<<20)).Want(413, "request_too_large")
	equal(t, "approvals", bed.Agent.Get("/approvals?login_hint=u1").Field("approvals"), "[]")
	equal(t, "prompts", len(bed.Hook.Messages("approval.requested")), 0)
}
