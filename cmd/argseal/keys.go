package main

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/tokens/keyring"
)

func keysListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the signing keys, oldest first", Args: cobra.NoArgs,
		Example: "  argseal keys list",
	}
	return withTenant(cmd, func(cmd *cobra.Command, t *tenant.Tenant, _ []string) error {
		keys, err := t.Keys.List(cmd.Context())
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "KID\tALG\tSTATE\tSIGNS FROM")
		for _, key := range keys {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", key.ID, key.Algorithm, key.State, key.From.Format(time.RFC3339))
		}
		return table.Flush()
	})
}

func keysRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rotate", Short: "Publish new signing keys, which take over in 10 minutes", Args: cobra.NoArgs,
		Example: "  argseal keys rotate\n  argseal keys rotate --now",
		Long:    "Publish new signing keys. They take over in 10 minutes, once every cached key set has them.\nThe old public keys stay published, so old receipts still verify.",
	}
	now := cmd.Flags().Bool("now", false, "sign with them at once; a party that caches the key set may refuse tokens until it fetches it again")
	return withTenant(cmd, func(cmd *cobra.Command, t *tenant.Tenant, _ []string) error {
		notice := keyring.Notice
		if *now {
			notice = 0
		}
		added, err := t.Keys.Rotate(cmd.Context(), "command", notice)
		if err != nil {
			return err
		}
		for _, key := range added {
			fmt.Fprintf(cmd.OutOrStdout(), "Published the %s key %s. It signs from %s.\n", key.Algorithm, key.ID, key.From.Format(time.RFC3339))
		}
		return nil
	})
}

func keysRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove KID", Short: "Stop publishing a key that has leaked", Args: oneArgument,
		Example: "  argseal keys remove KID --yes",
		Long:    "Stop publishing a key that has leaked. This cannot be undone: the receipts and audit\ncheckpoints that it signed no longer verify against the published keys.",
	}
	yes := cmd.Flags().Bool("yes", false, "confirm that what the key signed is to stop verifying")
	return withTenant(cmd, func(cmd *cobra.Command, t *tenant.Tenant, args []string) error {
		if !*yes {
			return errors.New("the receipts and audit checkpoints that this key signed would stop verifying, for good; add --yes if the key has leaked")
		}
		if err := t.Keys.Remove(cmd.Context(), "command", args[0]); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Removed key %s.\n", args[0])
		return nil
	})
}
