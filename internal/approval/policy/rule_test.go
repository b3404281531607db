package policy_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRules(t *testing.T) {
	const no, yes, fails = "none", "tap", "verify"
	for _, c := range []struct{ when, args, want string }{
		{`args.n > 500`, `{"n":500}`, no},
		{`args.n > 500`, `{"n":500.01}`, yes},
		{`args.n >= 499.5`, `{"n":500}`, yes},
		{`args.n == 500 && 500.0 == args.n && args.n in [1, 500]`, `{"n":500}`, yes},
		{`args.n / 100 > 5`, `{"n":550}`, yes},
		{`args.n * args.price + 1 > 2 * 3`, `{"n":2,"price":2.75}`, yes},
		{`-args.n * 2 * 1.5 == -6`, `{"n":2}`, yes},
		{`args.n % 2 == 1`, `{"n":3}`, yes},
		{`args.list[size(args.list) - 1] * 2 == 6`, `{"list":[1,3]}`, yes},
		{`args.list.map(x, x * 2).exists_one(x, x > 5)`, `{"list":[1,3]}`, yes},
		{`args.list.exists(user, user.id == "u2")`, `{"list":[{"id":"u2"}]}`, yes},
		{`args.a + "b" == "ab" && args.a.upperAscii().startsWith("A")`, `{"a":"a"}`, yes},
		{`has(args.n) && args.n > 1`, `{}`, no},
		{`args.l.exists(x, x > 1)`, `{"l":[` + strings.Repeat("0,", 5000) + `0]}`, no},
		{`args.?n.orValue(0) * 2 > 1`, `{"n":1}`, yes},
		{`has(args.n) && args.n > 1`, `{"other":{"N":2}}`, no},
		{`args.n != null && args.n > 1`, `{"n":null}`, no},
		{`"interns" in user.groups && user.email.endsWith("@example.com") && client.id == "agent" && tool == "t"`, `{}`, yes},
		{`[version, resource, user.name, user.phone, user.locale].all(x, x == "") && user.id != client.name && scopes == []`, `{}`, yes},
		{`args.id == 9007199254740993`, `{"id":9007199254740993}`, yes},
		{`args.id == 9007199254740993 || args.id in [9007199254740993]`, `{"id":9007199254740992}`, no},
		{`args.a == args.b`, `{"a":18446744073709551615,"b":18446744073709551614}`, no},
		{`args.n > 500 && args.n / 100 > 5`, `{"n":18446744073709551615}`, yes},
		{`args.items.exists(i, has(i.force) && i.force)`, `{"items":[{"force":false,"more":{"Force":true}}]}`, no},
		{`!args.env.all(k, k.startsWith("APP_"))`, `{"env":{"APP_Port":1}}`, no},
		{`args.headers.exists(k, k.lowerAscii() == "cookie")`, `{"headers":{"Cookie":1}}`, yes},
		{`args.o == {"a": [1]} && {"a": [1]} == args.o`, `{"o":{"a":[1]}}`, yes},

		{`args.a == args.b`, `{"a":99999999999999999999,"b":99999999999999999998}`, fails},
		{`args.items.exists(i, has(i.force) && i.force)`, `{"items":[{"Force":true}]}`, fails},
		{`args.items.filter(i, "force" in i).size() > 0`, `{"items":[{},{"FORCE":true}]}`, fails},
		{`args.items.map(i, i.opts).exists(o, o[?"force"].orValue(false))`, `{"items":[{"opts":{"Force":true}}]}`, fails},
		{`has(args.items[0].force)`, `{"items":[{"Force":true}]}`, fails},
		{`has((args.a + args.b)[0].force)`, `{"a":[],"b":[{"Force":true}]}`, fails},
		{`has((true ? args : {}).force)`, `{"Force":true}`, fails},
		{`["force", "hard"].exists(k, k in args)`, `{"Hard":true}`, fails},
		{`args.name in args.flags`, `{"name":"force","flags":{"Force":true}}`, fails},
		{`("fo" + "rce") in args`, `{"Force":true}`, fails},
		{`has(args.key)`, `{"\u212aey":true}`, fails},
		{`args.exists(k, k == "force")`, `{"Force":true}`, fails},
		{`args.exists(k, k.startsWith("admin_") && args[k])`, `{"Admin_all":true}`, fails},
		{`args.exists(k, k.matches("^(force|hard)$"))`, `{"HARD":true}`, fails},
		{`args.o == {"force": true}`, `{"o":{"Force":true}}`, fails},
		{`{"force": true} in args.items`, `{"items":[{"Force":true}]}`, fails},
		{`args.n > 500`, `{}`, fails},
		{`args.n > 500`, `{"n":"9000"}`, fails},
		{`args.n > 500`, `{"n":null}`, fails},
		{`args.n * 2 > 500`, `{"n":"9000"}`, fails},
		{`args.n == 500`, `{"n":"500"}`, fails},
		{`args.force == true`, `{"force":"true"}`, fails},
		{`args.env in ["prod", "live"]`, `{"env":["prod"]}`, fails},
		{`has(args.force) && args.force`, `{"Force":true}`, fails},
		{`"force" in args`, `{"FORCE":true}`, fails},
		{`args.?a.?n.orValue(0) > 1`, `{"a":{"N":2}}`, fails},
		{`args.force`, `{"force":1}`, fails},
		{`args.l.all(a, args.l.all(b, args.l.all(c, a == c))) == false`, `{"l":[` + strings.Repeat("0,", 5000) + `0]}`, fails},
	} {
		t.Run(c.when, func(t *testing.T) {
			p := compile(t, fmt.Sprintf("  t: {tier: none, raise: [{when: %q, tier: tap}]}", c.when))
			expect(t, p, ask("t", c.args), c.want)
		})
	}
}

func TestTheHighestRuleDecidesAndAFailureNeedsAFreshCheck(t *testing.T) {
	p := compile(t, `
  t:
    tier: none
    max_age: 60s
    require_device: true
    raise:
      - {when: args.n > 100, tier: verify, reason: large}
      - {when: args.n > 10, tier: tap}`)
	expect(t, p, ask("t", `{"n":11}`), "tap device")
	expect(t, p, ask("t", `{}`), "verify")
	if r := expect(t, p, ask("t", `{"n":101}`), "verify 60s"); r.Rule != "tools.t.raise[0]" || !strings.Contains(r.Reason, "large") {
		t.Errorf("decided by %s: %s", r.Rule, r.Reason)
	}
}

func TestARefusingRuleTellsTheClientNothingAndCannotBeDodged(t *testing.T) {
	p := compile(t, `  t: {tier: tap, raise: [{when: "'interns' in user.groups && args.n > 10", refuse: true, reason: interns may not}]}`)
	expect(t, p, ask("t", `{"n":10}`), "tap")
	for _, args := range []string{`{"n":11}`, `{"n":"11"}`, `{"N":11}`} {
		if r := expect(t, p, ask("t", args), "access_denied"); strings.Contains(r.Refused.Error(), "interns") || !strings.Contains(r.Reason, "interns") {
			t.Errorf("the client is told %q, and the log %q", r.Refused, r.Reason)
		}
	}
}

func TestCaseTwinsLetsARuleTellKeysApart(t *testing.T) {
	p := compile(t, `  t: {tier: none, case_twins: true, raise: [{when: "has(args.force) || args.exists(k, k == 'force')", tier: tap}]}`)
	expect(t, p, ask("t", `{"Force":true}`), "none")
	expect(t, p, ask("t", `{"force":true}`), "tap")
}

func TestAScopeBehindARefusingRuleNeedsItsCall(t *testing.T) {
	p := compile(t, `
  refund: {tier: tap, scopes: [payments:write, openid], raise: [{when: "'interns' in user.groups", refuse: true}]}
  note: {tier: tap}`)
	expect(t, p, ask("refund", `{}`, "openid", "payments:write"), "access_denied")
	expect(t, p, ask("", "", "openid", "payments:write"), "invalid_scope")
	expect(t, p, ask("note", `{}`, "openid", "payments:write"), "invalid_scope")
	expect(t, p, ask("note", `{}`, "openid"), "tap")
	expect(t, p, ask("", "", "openid"), "verify")

	allowed := ask("refund", `{}`, "openid", "payments:write")
	allowed.User.Groups = nil
	expect(t, p, allowed, "tap")
}
