package main

import "github.com/spf13/cobra"

func administrationCommands() []*cobra.Command { return nil }
