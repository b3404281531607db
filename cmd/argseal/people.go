package main

import "github.com/spf13/cobra"

func peopleCommands() []*cobra.Command { return nil }
