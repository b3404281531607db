package policy_test

import (
	"testing"

	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/text/locale"
)

const typicalTools = `
  "get_*": {tier: none}
  refund:
    tier: tap
    title: Refund {amount} on order {order}
    fields:
      amount: {label: Amount, format: money, currency_from: currency}
      account: {label: To account, format: last4}
    raise:
      - {when: "args.amount > 500", tier: verify}`

const typicalArgs = `{"account":"DE89370400440532013000","amount":240,"currency":"USD","order":"8821"}`

func BenchmarkDecide(b *testing.B) {
	p, q := compile(b, typicalTools), ask("refund", typicalArgs, "openid", "payments:write")
	b.ReportAllocs()
	for b.Loop() {
		if r := p.Decide(q); r.Refused != nil {
			b.Fatal(r.Refused)
		}
	}
}

// BenchmarkDecideAndRender is all that the rules do for a new request, up to the card's digest.
func BenchmarkDecideAndRender(b *testing.B) {
	p, q := compile(b, typicalTools), ask("refund", typicalArgs, "openid", "payments:write")
	cfg, _ := parse(typicalTools)
	template := &cfg.Tools["refund"].Template
	cards := card.NewRenderer(locale.Builtin())
	b.ReportAllocs()
	for b.Loop() {
		r := p.Decide(q)
		_, _, err := cards.Render(card.Input{
			Client: q.Client.Name, Scopes: q.Scopes, Message: "Approve refund of $240 to order #8821",
			Call: q.Call, Template: template,
		})
		if r.Refused != nil || err != nil {
			b.Fatal(r.Refused, err)
		}
	}
}
