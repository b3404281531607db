package main

import "github.com/spf13/cobra"

func rulesCommands() []*cobra.Command {
	return []*cobra.Command{hashCommand(), policyCommand(), localeCommand()}
}
