package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/text/textfile"
)

func userCodeSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set ID", Short: "Set a user's code, read from standard input", Args: oneArgument,
		Example: "  argseal user-code set u1\n  argseal user-code set u1 < code.txt",
	}
	return withTenant(cmd, func(cmd *cobra.Command, t *tenant.Tenant, args []string) error {
		user, err := t.Users.ByHint(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		code, err := readUserCode(cmd)
		if err != nil {
			return err
		}
		if err := t.Service.SetUserCode(cmd.Context(), user.ID, code, "command"); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Set the user code of %q.\n", user.ID)
		return nil
	})
}

// readUserCode keeps the code out of the shell's history and off the screen.
func readUserCode(cmd *cobra.Command) (string, error) {
	if input := int(os.Stdin.Fd()); term.IsTerminal(input) {
		fmt.Fprint(cmd.ErrOrStderr(), "User code: ")
		defer fmt.Fprintln(cmd.ErrOrStderr())
		code, err := term.ReadPassword(input)
		return string(code), err
	}
	code, err := textfile.Read(cmd.InOrStdin(), 4<<10)
	return string(code), err
}

func userCodeClearCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "clear ID", Short: "Remove a user's code", Args: oneArgument,
		Example: "  argseal user-code clear u1",
	}
	return withTenant(cmd, func(cmd *cobra.Command, t *tenant.Tenant, args []string) error {
		user, err := t.Users.ByHint(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if err := t.Service.ClearUserCode(cmd.Context(), user.ID, "command"); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%q has no user code now.\n", user.ID)
		return nil
	})
}
