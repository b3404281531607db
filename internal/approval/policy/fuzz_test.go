package policy_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/tier"
)

// FuzzNoArgumentLowersATier checks policy against what an executor written in Go would read.
func FuzzNoArgumentLowersATier(f *testing.F) {
	for _, seed := range []string{typicalArgs, `{"amount":501}`, `{"amount":1,"AMOUNT":900}`, `{"Amount":900}`, `{"amount":"900"}`} {
		f.Add([]byte(seed))
	}
	p := compile(f, typicalTools)
	f.Fuzz(func(t *testing.T, given []byte) {
		args, err := binding.Canonical(given)
		if err != nil {
			return
		}
		r := p.Decide(ask("refund", string(args)))
		var read struct{ Amount float64 }
		small := json.Unmarshal(args, &read) == nil && read.Amount <= 500
		if r.Refused == nil && (r.Needs.Tier < tier.Tap || !small && r.Needs.Tier < tier.Verify) {
			t.Fatalf("%s needs only %s", args, r.Needs.Tier)
		}
	})
}

// FuzzRule checks that any condition is either a fault at start or decides.
func FuzzRule(f *testing.F) {
	for _, seed := range []string{`args.amount / 100 > 2`, `args.order in ["1", 2]`, `[1].map(x, x % 2) == []`, `has(args.a.b)`, `1 +`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, when string) {
		p, err := load("  t: {tier: tap, raise: [{when: " + strconv.Quote(strings.ReplaceAll(when, "$", "")) + ", tier: verify}]}")
		if err != nil {
			return
		}
		if r := p.Decide(ask("t", typicalArgs)); r.Refused != nil || r.Needs.Tier < tier.Tap {
			t.Fatalf("%s: %s", when, outcome(r))
		}
	})
}
