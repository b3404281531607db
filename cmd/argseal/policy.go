package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/policy"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/server/tenant"
)

func policyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy [TOOL [ARGS]]",
		Short: "Print the tools and their tiers, or explain the decision for one call",
		Long: `With no TOOL, prints every tool and what it needs, in order of precedence.

With a TOOL, says what that call would need and which rule decides, and shows its
card. ARGS is a JSON object, or - to read one from standard input. With --scope
and no TOOL, it does so for a request with no call. The exit status is 1 if the
request would be refused. Nobody is prompted, and no store is opened.`,
		Example: `  argseal policy
  argseal policy refund '{"amount": 900, "currency": "USD"}' --user u1
  argseal policy --scope payments:write`,
		Args: cobra.MaximumNArgs(2),
	}
	file := configFlag(cmd)
	var e explanation
	cmd.Flags().StringVar(&e.client, "client", "", "the `id` of the client that asks (default: the first that may ask for the tool)")
	cmd.Flags().StringVar(&e.user, "user", "", "the `id` or e-mail address of a user in the config (default: a user with no attributes)")
	cmd.Flags().StringArrayVar(&e.groups, "group", nil, "put the user in this `group` too")
	cmd.Flags().StringArrayVar(&e.scopes, "scope", nil, "a `scope` of the request (default: those that the tool needs)")
	cmd.Flags().StringVar(&e.call.Resource, "resource", "", "the call's resource")
	cmd.Flags().StringVar(&e.call.Version, "tool-version", "", "the call's tool `version`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if e.config, e.Rules, err = tenant.LoadRules(*file); err != nil {
			return err
		}
		if len(args) == 0 && e.scopes == nil {
			return printTools(cmd.OutOrStdout(), e.config, e.Policy)
		}
		return e.run(cmd, args)
	}
	return cmd
}

func printTools(out io.Writer, cfg *config.Config, p *policy.Policy) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "TOOL\tTIER\tCLIENTS\tCONDITIONS")
	for _, entry := range p.Table() {
		start := entry.Name + "\t" + entry.Base() + "\t" + clientsOf(cfg, p, entry)
		terms := entry.Terms()
		if terms == nil {
			terms = []string{"-"}
		}
		for _, term := range terms {
			fmt.Fprintf(w, "%s\t%s\n", start, card.Visible(term))
			start = "\t\t"
		}
	}
	fmt.Fprintln(w, "\nThe first entry that fits a tool applies, and any other tool is refused.")
	fmt.Fprintln(w, "A rule that fails needs verify, or refuses if it is a refusing rule.")
	fmt.Fprintln(w, "On /bc-authorize, none and voice count as tap.")
	return w.Flush()
}

// clientsOf names the config's clients that may ask for a tool of the entry.
func clientsOf(cfg *config.Config, p *policy.Policy, entry *policy.Entry) string {
	var ids []string
	for i := range cfg.Clients {
		if client := &cfg.Clients[i]; !client.Disabled && p.Reaches(client.ForPolicy(), entry) {
			ids = append(ids, card.Visible(client.ID))
		}
	}
	if ids == nil {
		return "-"
	}
	return strings.Join(ids, ", ")
}
