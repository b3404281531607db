package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/ciba/param"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/user/person"
)

// explanation is `argseal policy` for one request.
type explanation struct {
	config *config.Config
	tenant.Rules

	client, user   string
	groups, scopes []string
	call           binding.Call
}

func (e *explanation) run(cmd *cobra.Command, args []string) error {
	q, err := e.question(cmd.InOrStdin(), args)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	line := func(name, text string) { fmt.Fprintf(out, "%-10s %s\n", name+":", card.Visible(text)) }
	line("Client", q.Client.ID)
	line("User", cmp.Or(q.User.ID, "nobody in particular; name one with --user"))
	ruling := e.Policy.Decide(q)
	if refused := refusal.From(ruling.Refused); refused != nil {
		line("Refused", string(refused.Code))
	} else {
		line("Needs", policy.InWords(ruling.Needs))
	}
	if ruling.Refused == nil && ruling.Approvers != nil {
		line("Approvers", ruling.Approvers.String())
	}
	line("Rule", ruling.Rule)
	line("Because", strings.Join(strings.Fields(ruling.Reason), " "))
	if ruling.Refused != nil {
		return exitCode(1)
	}
	if q.Floor = tier.Tap; ruling.Needs.Tier < tier.Tap {
		line("Route", "that is through /gate; on /bc-authorize it needs "+policy.InWords(e.Policy.Decide(q).Needs))
	}
	if q.Call == nil {
		return nil
	}
	line("args_hash", q.Call.ArgsHash)
	return e.preview(out, q, ruling)
}

func (e *explanation) question(stdin io.Reader, args []string) (q policy.Question, err error) {
	if len(args) > 0 {
		e.call.Tool, e.call.Args = args[0], []byte(append(args, "{}")[1])
		if string(e.call.Args) == "-" {
			if e.call.Args, err = readArguments(stdin); err != nil {
				return q, err
			}
		}
		if q.Call, err = param.Hold(e.call); err != nil {
			return q, err
		}
		if entry := e.Policy.Lookup(e.call.Tool); entry != nil && e.scopes == nil {
			e.scopes = entry.Scopes
		}
	}
	client, err := e.findClient()
	if err != nil {
		return q, err
	}
	q.Client = client.ForPolicy()
	if q.Scopes, err = param.Scopes(client, strings.Join(e.scopes, " ")); err != nil {
		return q, fmt.Errorf("client %q: %w", q.Client.ID, err)
	}
	q.User, err = e.findUser()
	return q, err
}

func (e *explanation) findClient() (*config.Client, error) {
	for i := range e.config.Clients {
		client := &e.config.Clients[i]
		_, unscoped := param.Scopes(client, strings.Join(e.scopes, " "))
		able := !client.Disabled && unscoped == nil && (e.call.Tool == "" || client.MayAsk(e.call.Tool))
		if client.ID == e.client || e.client == "" && able {
			return client, nil
		}
	}
	if e.client != "" {
		return nil, fmt.Errorf("the config has no client %q; give an id from `clients`, or leave --client out", e.client)
	}
	return &config.Client{
		ID: "none in the config may ask for this; shown as if one could", Name: "A client",
		Tools: []string{"*"}, Scopes: strings.Fields(strings.Join(e.scopes, " ")),
	}, nil
}

func (e *explanation) findUser() (*person.User, error) {
	var user person.User
	if e.user != "" {
		i := slices.IndexFunc(e.config.Users, func(u person.User) bool { return u.ID == e.user || strings.EqualFold(u.Email, e.user) })
		if i < 0 {
			return nil, fmt.Errorf("the config has no user %q; this command reads no store, so describe any other user with --group", e.user)
		}
		user = e.config.Users[i]
	}
	user.Groups = slices.Concat(user.Groups, e.groups)
	return &user, nil
}

func (e *explanation) preview(out io.Writer, q policy.Question, ruling policy.Ruling) error {
	shown, _, err := e.Cards.Render(card.Input{
		Locale: q.User.Locale, TimeZone: q.User.TimeZone, Client: q.Client.Name,
		Call: q.Call, Template: &e.config.ToolOf(ruling.Tool).Template,
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n", shown.Title)
	lines, _ := shown.Lines(e.Catalogs.For(shown.Locale), math.MaxInt)
	for _, line := range lines {
		if strings.Contains(line.Value, "\n") {
			fmt.Fprintf(out, "  %s:\n    %s\n", line.Label, strings.ReplaceAll(line.Value, "\n", "\n    "))
		} else {
			fmt.Fprintf(out, "  %s: %s\n", line.Label, line.Value)
		}
	}
	for _, warning := range shown.Warnings {
		fmt.Fprintf(out, "  ! %s\n", warning)
	}
	if ruling.Tool.Described {
		fmt.Fprintln(out, "\nThe real card also has the facts from describe, which was not asked.")
	}
	if ruling.Needs.Tier == tier.Voice {
		fmt.Fprintf(out, "\nSpoken: %s\n", e.Cards.Narrate(shown))
	}
	return nil
}
