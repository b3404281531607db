// Command argseal is a CIBA server that holds an agent's call until the person
// approves its exact arguments, and the tools that go with it.
//
// This package holds flags and wiring, a file to each command.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

func main() { os.Exit(run()) }

// exitCode ends the program with that status. The command has already said why.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)

	err := rootCommand().ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "argseal",
		Short: "Hold an agent's call until the person approves its exact arguments",
		Example: `  argseal demo     see the whole flow, with no set-up
  argseal init     write a config to start from
  argseal serve    serve argseal.yaml`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(slices.Concat(
		serverCommands(), rulesCommands(), peopleCommands(), deliveryCommands(), openIDCommands(),
		evidenceCommands(), agentsCommands(), administrationCommands(), operationsCommands(),
	)...)
	root.AddCommand(versionCommand())
	addBuiltIns(root)
	return root
}
