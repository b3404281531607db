package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// parse reads a `tools` block, whose first entry is on line 3.
func parse(tools string) (*config.Config, error) {
	return config.Parse("argseal.yaml", []byte("issuer: http://localhost:8080\ntools:\n"+strings.TrimPrefix(tools, "\n")))
}

func load(tools string) (*policy.Policy, error) {
	cfg, err := parse(tools)
	if cfg == nil {
		return nil, err
	}
	faults := config.FaultsOf(err)
	p := cfg.CompilePolicy(&faults)
	return p, faults.Err()
}

func compile(t testing.TB, tools string) *policy.Policy {
	t.Helper()
	p, err := load(tools)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// ask returns a question with no call if tool is "".
func ask(tool, args string, scopes ...string) policy.Question {
	q := policy.Question{
		Client: policy.Client{ID: "agent", Name: "Support line", Tools: []string{"*"}},
		User:   &person.User{ID: "u1", Email: "user@example.com", Groups: []string{"interns"}},
		Scopes: scopes,
	}
	if tool != "" {
		q.Call = &binding.Call{Tool: tool, Args: []byte(args)}
	}
	return q
}

// outcome is a ruling in a few words, such as "verify 120s" or "invalid_scope".
func outcome(r policy.Ruling) string {
	switch {
	case r.Refused != nil:
		return string(refusal.From(r.Refused).Code)
	case r.Needs.MaxAge > 0:
		return fmt.Sprintf("%s %ds", r.Needs.Tier, r.Needs.MaxAge)
	case r.Needs.Device:
		return r.Needs.Tier.String() + " device"
	}
	return r.Needs.Tier.String()
}

func expect(t *testing.T, p *policy.Policy, q policy.Question, want string) policy.Ruling {
	t.Helper()
	r := p.Decide(q)
	if got := outcome(r); got != want || r.Rule == "" || r.Reason == "" {
		t.Errorf("call %.200v with scopes %v: %s by %q (%s); want %s", q.Call, q.Scopes, got, r.Rule, r.Reason, want)
	}
	return r
}

func TestExactThenMostLiteralThenHigherTier(t *testing.T) {
	p := compile(t, `
  "get_*": {tier: none}
  "get_secret_*": {tier: tap}
  "*_key": {tier: verify}
  get_public_key: {tier: none}`)
	for name, want := range map[string]string{
		"get_order": "none", "get_secret_key": "tap", "get_api_key": "verify", "get_public_key": "none",
		"Get_order": "invalid_authorization_details",
	} {
		expect(t, p, ask(name, `{}`), want)
	}
}

func TestAClientCannotTellAnUnlistedToolFromAForbiddenOne(t *testing.T) {
	q := ask("refund", `{}`)
	q.Client.Tools = []string{"get_*"}
	forbidden := expect(t, compile(t, `  refund: {tier: tap}`), q, "invalid_authorization_details")
	unlisted := expect(t, compile(t, `  other: {tier: tap}`), q, "invalid_authorization_details")
	if told := refusal.From(forbidden.Refused); *told != *refusal.From(unlisted.Refused) || !told.Unpermitted || forbidden.Rule != "clients.agent.tools" {
		t.Errorf("%q by %s, and %q", forbidden.Refused, forbidden.Rule, unlisted.Refused)
	}
}

func TestAnInlineTypeNeedsAnExactEntry(t *testing.T) {
	p := compile(t, "  refund: {tier: tap}\n  '*': {tier: none}")
	for name, want := range map[string]string{"refund": "tap", "payment_initiation": "invalid_authorization_details"} {
		q := ask(name, `{}`)
		q.Call.Inline = true
		expect(t, p, q, want)
	}
}

const scoped = `
  refund: {tier: tap, scopes: [payments:write], raise: [{when: args.amount > 500, tier: verify}]}
  hold: {tier: tap, scopes: [payments:write]}
  rotate: {tier: verify, max_age: 120s, scopes: [keys, openid]}
  unlock: {tier: tap, require_device: true, scopes: [doors]}
  balance: {tier: none, scopes: [payments:read]}
  weather: {tier: none}`

func TestLeavingTheCallOutGainsNothing(t *testing.T) {
	p := compile(t, scoped)
	expect(t, p, ask("", "", "profile"), "tap")
	expect(t, p, ask("", "", "payments:read"), "tap")
	expect(t, p, ask("", "", "doors"), "tap device")
	expect(t, p, ask("", "", "keys"), "verify 120s")
	expect(t, p, ask("", "", "keys", "payments:write", "doors"), "verify")

	q := ask("", "", "profile")
	q.Client.RequireCall = true
	expect(t, p, q, "invalid_request")
}

func TestAHarmlessCallCannotCarryAnotherToolsScope(t *testing.T) {
	p := compile(t, scoped)
	q := ask("weather", `{}`, "openid", "payments:write")
	expect(t, p, q, "none") // Its token has no scope.
	q.Floor = tier.Tap
	if r := expect(t, p, q, "verify"); r.Rule != "tools.refund.scopes" {
		t.Errorf("decided by %s", r.Rule)
	}
	expect(t, p, ask("refund", `{"amount":5}`, "openid", "payments:write"), "tap")
	expect(t, p, ask("hold", `{}`, "openid", "payments:write"), "tap")
	expect(t, p, ask("refund", `{"amount":5}`, "payments:write", "keys"), "verify 120s")
	expect(t, p, ask("refund", `{"amount":5}`, "openid"), "invalid_scope")
}

func TestTheFloorLiftsAndNeverLowers(t *testing.T) {
	p := compile(t, scoped)
	for _, c := range []struct {
		tool  string
		floor tier.Tier
		want  string
	}{
		{"weather", tier.Tap, "tap"}, {"weather", tier.Verify, "verify"}, {"", tier.Verify, "verify"}, {"", tier.None, "tap"},
		{"unlock", tier.None, "tap device"}, {"unlock", tier.Verify, "verify"},
	} {
		q := ask(c.tool, `{}`)
		if q.Floor = c.floor; c.tool == "unlock" {
			q.Scopes = []string{"doors"}
		}
		expect(t, p, q, c.want)
	}
}

func TestCaseTwinsAreRefusedUnlessAllowed(t *testing.T) {
	p := compile(t, "  strict: {tier: tap}\n  loose: {tier: tap, case_twins: true}")
	for _, args := range []string{
		`{"Amount":9000,"amount":1}`, `{"a":[{"x":1},{"ID":1,"id":2}]}`, `{"key":1,"\u212aey":2}`, `{"sum":1,"ſum":2}`, `{"σ":1,"ς":2}`,
	} {
		expect(t, p, ask("strict", args), "invalid_authorization_details")
		expect(t, p, ask("loose", args), "tap")
	}
	expect(t, p, ask("strict", `{"a":{"A":1},"b":{"a":1}}`), "tap")
	if r := p.Decide(ask("strict", `{"a":[{"ID":1,"id":2}]}`)); !strings.Contains(r.Refused.Error(), `"ID" and "id" in "args/a/0"`) {
		t.Errorf("the refusal does not say where: %v", r.Refused)
	}
}

func TestSchema(t *testing.T) {
	p := compile(t, `
  refund:
    tier: tap
    schema:
      required: [amount]
      additionalProperties: false
      properties: {amount: {type: number, multipleOf: 0.01}, to: {type: string, format: email}}`)
	expect(t, p, ask("refund", `{"amount":19.99}`), "tap")
	for args, cause := range map[string]string{
		`{}`: "amount", `{"amount":"1"}`: "/amount", `{"amount":1.001}`: "multipleOf", `{"amount":1,"extra":1}`: "extra", `{"amount":1,"to":"nobody"}`: "/to",
	} {
		if r := expect(t, p, ask("refund", args), "invalid_authorization_details"); !strings.Contains(r.Reason, cause) {
			t.Errorf("%s: %q does not name %s", args, r.Reason, cause)
		}
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	for entry, want := range map[string]string{
		`a:`:                  "tools.a: has no settings",
		`a: {title: x}`:       "tools.a.tier: is required",
		`a: {tier: high}`:     "is not a tier",
		`"a  b": {tier: tap}`: "is not a tool's name",
		`a: {tier: voice}`:    "voice is only for",
		`a: {tier: voice, reversible: true, blast_radius: small, sensitivity: high}`: "voice is only for",
		`a: {tier: voice, reversible: true, blast_radius: large, sensitivity: low}`:  "voice is only for",
		`a: {tier: voice, blast_radius: small, sensitivity: low}`:                    "voice is only for",
		`a: {tier: none, raise: [{when: "true", tier: voice}]}`:                      "raise[0].tier: voice is only for",
		`a: {tier: tap, raise: [{when: "true", tier: none}]}`:                        "never lowers",
		`a: {tier: tap, raise: [{when: "true"}]}`:                                    "or refuse: true",
		`a: {tier: tap, raise: [{tier: verify}]}`:                                    "when: is required",
		`a: {tier: tap, raise: [{when: "args.a >", tier: verify}]}`:                  "is not valid CEL",
		`a: {tier: tap, raise: [{when: "'x' in user.grups", tier: verify}]}`:         "is not valid CEL",
		`a: {tier: tap, raise: [{when: "user.id == 5", tier: verify}]}`:              "is not valid CEL",
		`a: {tier: tap, raise: [{when: "tool.matches('(')", tier: verify}]}`:         "is not valid CEL",
		`a: {tier: tap, raise: [{when: "size(args)", tier: verify}]}`:                "not true or false",
		`a: {tier: tap, max_age: 5s}`:                                                "verify only",
		`a: {tier: none, require_device: true}`:                                      "tap only",
		`a: {tier: tap, expiry: 0s}`:                                                 "out of range",
		`a: {tier: tap, scopes: a b}`:                                                "is not one scope",
		`a: {tier: tap, schema: {type: numbr}}`:                                      "not a usable JSON Schema",
		`a: {tier: tap, schema: {$ref: "other.json"}}`:                               "cannot refer outside itself",
		`a: {tier: tap, fields: {x: {format: cash}}}`:                                "write one of text, money",
		`a: {tier: tap, fields: {x: {format: money, currency: dollars}}}`:            "ISO 4217",
		`a: {tier: tap, fields: {x: {fields: {y: {units: minor}}}}}`:                 "fields.x.fields.y.units",
		`a: {tier: tap, titles: {Spanish!: x}}`:                                      "not a language tag",
		`a: {tier: tap, describe: {url: "https://example.com", secret: short}}`:      "describe.secret",
	} {
		_, err := load("  " + entry)
		if faults := config.FaultsOf(err); len(faults) != 1 || faults[0].Line != 3 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: one fault on line 3 with %q", entry, err, want)
		}
	}
}
