package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// addBuiltIns adds cobra's own commands now instead of when it runs, so that
// their help can have examples too.
func addBuiltIns(root *cobra.Command) {
	root.AddCommand(hookCommand())
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "argseal help users import",
		"completion":            "source <(argseal completion bash)",
		"completion bash":       "argseal completion bash > ~/.local/share/bash-completion/completions/argseal",
		"completion zsh":        `argseal completion zsh > "${fpath[1]}/_argseal"`,
		"completion fish":       "argseal completion fish > ~/.config/fish/completions/argseal.fish",
		"completion powershell": "argseal completion powershell | Out-String | Invoke-Expression",
	} {
		if cmd, rest, err := root.Find(strings.Fields(path)); err == nil && len(rest) == 0 {
			cmd.Example = "  " + example
		}
	}
}

// firstExamples is the example of a group: the first line from each command in it.
func firstExamples(commands []*cobra.Command) string {
	var lines []string
	for _, cmd := range commands {
		if line, _, _ := strings.Cut(cmd.Example, "\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
