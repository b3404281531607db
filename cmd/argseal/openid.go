package main

import "github.com/spf13/cobra"

func openIDCommands() []*cobra.Command { return nil }
