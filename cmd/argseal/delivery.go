package main

import "github.com/spf13/cobra"

func deliveryCommands() []*cobra.Command { return nil }
