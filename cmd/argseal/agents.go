package main

import "github.com/spf13/cobra"

func agentsCommands() []*cobra.Command { return nil }
