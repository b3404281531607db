package main

import "github.com/spf13/cobra"

func evidenceCommands() []*cobra.Command {
	return []*cobra.Command{
		group("audit", "Read, check and erase the audit log",
			auditExportCommand(), auditStatsCommand(), auditVerifyCommand(), auditCheckpointCommand(),
			auditReceiptCommand(), auditEraseCommand(), auditFeedCommand()),
		verifyCommand(), backupCommand(), restoreCommand(),
	}
}
