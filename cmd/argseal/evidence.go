package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func evidenceCommands() []*cobra.Command {
	return []*cobra.Command{
		group("audit", "Read, check and erase the audit log",
			auditExportCommand(), auditStatsCommand(), auditVerifyCommand(), auditCheckpointCommand(),
			auditReceiptCommand(), auditEraseCommand(), auditFeedCommand()),
		verifyCommand(), backupCommand(), restoreCommand(),
	}
}

// oneArgument is cobra.ExactArgs(1) with a message that names the argument.
func oneArgument(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one %s; see `%s --help`", name, cmd.CommandPath())
		}
		return nil
	}
}
