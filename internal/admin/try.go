package admin

import (
	"context"
	"strings"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/ciba/param"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// Trial is a call to preview.
type Trial struct {
	binding.Call
	// Client defaults to the first that may ask for the tool.
	Client string `json:"client"`
	// User is a login hint. It defaults to someone with no attributes.
	User string `json:"user"`
	// Scope defaults to what the tool needs.
	Scope string `json:"scope"`
}

// Preview is what would become of a call.
type Preview struct {
	Client   string `json:"client"`
	ArgsHash string `json:"args_hash"`
	// Refused is the error that the client would get, if any. The rest of the
	// decision is then only Rule and Reason.
	Refused refusal.Code `json:"refused,omitzero"`
	Rule    string       `json:"rule"`
	Reason  string       `json:"reason"`
	// Needs is through /gate, and BackchannelNeeds through /bc-authorize.
	Needs            string     `json:"needs,omitzero"`
	BackchannelNeeds string     `json:"backchannel_needs,omitzero"`
	Card             *card.Card `json:"card,omitzero"`
	// Narration is what the agent would read out, for tier voice.
	Narration string `json:"narration,omitzero"`
	// Described is set if the real card would also have facts from the tool's back end.
	Described bool `json:"described,omitzero"`
}

// Try previews the decision and the card. It stores nothing, prompts nobody and
// does not ask the tool's back end.
func (o *Operations) Try(ctx context.Context, t Trial) (*Preview, error) {
	q, err := o.question(ctx, t)
	if err != nil {
		return nil, err
	}
	ruling := o.parts.Policy.Decide(q)
	p := &Preview{Client: q.Client.ID, ArgsHash: q.Call.ArgsHash, Rule: ruling.Rule, Reason: ruling.Reason}
	if refused := refusal.From(ruling.Refused); refused != nil {
		p.Refused = refused.Code
		return p, nil
	}
	q.Floor = tier.Tap
	p.Needs, p.BackchannelNeeds = policy.InWords(ruling.Needs), policy.InWords(o.parts.Policy.Decide(q).Needs)
	shown, _, err := o.parts.Cards.Render(card.Input{
		Locale: q.User.Locale, TimeZone: q.User.TimeZone, Client: q.Client.Name, Scopes: q.Scopes,
		Call: q.Call, Template: &o.parts.Config.ToolOf(ruling.Tool).Template,
	})
	if err != nil {
		return nil, err
	}
	p.Card, p.Described = unsalted(shown), ruling.Tool.Described
	if ruling.Needs.Tier == tier.Voice {
		p.Narration = o.parts.Cards.Narrate(shown)
	}
	return p, nil
}

func (o *Operations) question(ctx context.Context, t Trial) (q policy.Question, err error) {
	t.Inline = false
	if q.Call, err = param.Hold(t.Call); err != nil {
		return q, err
	}
	client, err := o.asker(t)
	if err != nil {
		return q, err
	}
	q.Client = client.ForPolicy()
	if entry := o.parts.Policy.Lookup(t.Tool); entry != nil && t.Scope == "" {
		t.Scope = strings.Join(entry.Scopes, " ")
	}
	if q.Scopes, err = param.Scopes(client, t.Scope); err != nil {
		return q, err
	}
	if q.User = new(person.User); t.User != "" {
		q.User, err = o.byHint(ctx, t.User)
	}
	return q, err
}

func (o *Operations) asker(t Trial) (*config.Client, error) {
	for i := range o.parts.Config.Clients {
		if c := &o.parts.Config.Clients[i]; !c.Disabled && (c.ID == t.Client || t.Client == "" && c.MayAsk(t.Tool)) {
			return c, nil
		}
	}
	if t.Client != "" {
		return nil, refusal.New(refusal.InvalidRequest, "no enabled client has the id %.100q; name one from the config, or none", t.Client)
	}
	return nil, refusal.New(refusal.InvalidRequest, "no client may ask for %s; add it to a client's tools in the config", t.Tool)
}
