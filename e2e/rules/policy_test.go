// Package rules_test tries policy, cards and their commands on the built binary.
package rules_test

import (
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const tools = `
users: [{id: u2, groups: [interns]}]
tools:
  refund:
    scopes: ["payments:write"]
    raise:
      - {when: args.amount > 500, tier: verify, reason: a large refund}
      - {when: "'interns' in user.groups", refuse: true}
  rename: {tier: verify, scopes: [profile]}
  get_secret: {tier: tap, expiry: 20s, schema: {required: [name]}}
  unlock_door: {tier: tap, require_device: true}
  get_report: {tier: none, raise: [{when: args.rows > 1000, tier: tap}]}
`

func call(tool, args string) testbed.Params {
	return testbed.Params{"authorization_details": testbed.Details(tool, args)}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func wantStatus(t *testing.T, flow *testbed.Flow, want string) *testbed.Flow {
	t.Helper()
	if got := flow.Ack.Field("status"); got != want {
		t.Fatalf("status %q, want %s: %s", got, want, flow.Ack.Body)
	}
	return flow
}

func TestEachTierThroughTheGate(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: tools})

	read := wantStatus(t, bed.Agent.Gate("get_order", `{"id":1}`), "issued")
	bed.Executor.Redeem(read.Ack.Field("access_token"), "get_order", `{"id":1.0}`).Want(200, "")

	hold := wantStatus(t, bed.Agent.Gate("add_calendar_hold", `{"day":"Monday","guests":["Sample Guest"]}`), "confirm")
	contains(t, hold.Ack.Field("narration"), "Support line", "add_calendar_hold", "day: Monday", "Sample Guest")

	secret := wantStatus(t, bed.Agent.Gate("get_secret", `{"name":"a"}`), "pending")
	if got := secret.Ack.Field("expires_in"); got != "20" {
		t.Errorf("expires_in is %s, not the tool's 20", got)
	}
	secret.Approve()

	for _, tool := range []string{"delete_environment", "unlock_door"} {
		flow := wantStatus(t, bed.Agent.Gate(tool, `{}`), "pending")
		spoken := bed.Agent.JSON("/approvals/"+flow.ID+"/confirm", `{"answer":"yes","narration":"x","execution_started":false}`)
		if link := flow.Decide("approve"); spoken.Status != 403 || link.Status != 403 || flow.Status() != "pending" {
			t.Errorf("%s: a spoken yes got %d and a link %d", tool, spoken.Status, link.Status)
		}
	}
}

func TestNoWayOfAskingLowersATier(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: tools})
	bed.Ask(call("refund", `{"amount":500}`)).Approve()
	bed.Ask(testbed.Params{"authorization_details": "", "scope": "openid"}).Approve()
	for name, params := range map[string]testbed.Params{
		"a large amount":                 call("refund", `{"amount":500.01}`),
		"a string for a number":          call("refund", `{"amount":"9000"}`),
		"a key in other letter case":     call("refund", `{"Amount":9000}`),
		"the scope with no call":         {"authorization_details": "", "scope": "openid profile"},
		"the scope with a harmless call": {"authorization_details": testbed.Details("get_order", `{}`), "scope": "openid profile"},
	} {
		if reply := bed.Ask(params).Decide("approve"); reply.Status != 403 {
			t.Errorf("%s: a link alone got %d %s", name, reply.Status, reply.Body)
		}
	}
	for _, details := range []string{"", testbed.Details("get_order", `{}`)} {
		barred := testbed.Request(testbed.Params{"login_hint": "u2", "scope": "openid payments:write", "authorization_details": details})
		bed.Agent.Form("/bc-authorize", barred).Want(400, "invalid_scope")
	}
	wantStatus(t, bed.Agent.Gate("get_report", `{"rows":1000}`), "issued")
	wantStatus(t, bed.Agent.Gate("get_report", `{"rows":1001}`), "pending")
}

func TestRefusalsPromptNobody(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: tools + "clients: [{id: agent, require_call: true}]"})
	for _, c := range []struct {
		params testbed.Params
		status int
		code   string
	}{
		{call("unlisted", `{}`), 400, "invalid_authorization_details"},
		{call("refund", `{"amount":1,"Amount":9000}`), 400, "invalid_authorization_details"},
		{call("get_secret", `{}`), 400, "invalid_authorization_details"},
		{testbed.Params{"scope": "openid"}, 400, "invalid_scope"},
		{testbed.Params{"authorization_details": ""}, 400, "invalid_request"},
		{testbed.Params{"login_hint": "u2"}, 403, "access_denied"},
	} {
		if reply := bed.Agent.Form("/bc-authorize", testbed.Request(c.params)).Want(c.status, c.code); strings.Contains(reply.Body, "interns") {
			t.Errorf("the client learns the user's group: %s", reply.Body)
		}
	}
	bed.Ask(nil).Prompt()
	if prompts := bed.Hook.Messages("approval.requested"); len(prompts) != 1 {
		t.Errorf("%d prompts for one good request", len(prompts))
	}
}

func TestTheLogSaysWhichRuleDecided(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: tools})
	flow := bed.Ask(call("refund", `{"amount":900}`))
	contains(t, strings.Join(bed.Events(flow.ID), "\n"), "tools.refund.raise[0]", "a large refund")
}

func TestTheCardIsInTheUsersLanguageAndHidesNothing(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{
		Config: "locales_dir: words\nusers: [{id: u1, locale: fr-CA}]",
		Files:  map[string]string{"words/fr.yaml": "card.true: Oui (true)"},
	})
	prompt := bed.Ask(call("refund", `{"amount":1.5,"currency":"KWD","order":"88\u202e12","account":"AB12345678","<i>":true}`)).Prompt()
	page := bed.Anyone().Get(prompt.URL).Body
	contains(t, page, "1,500 KWD", "202E]12", "•••• 5678", "AB12345678", "&lt;i&gt;", "Oui (true)")
	if strings.Contains(page+prompt.Body, "\u202e") {
		t.Error("a direction override reached the person")
	}
}
