package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/argseal/argseal/internal/text/locale"
)

func localeCommand() *cobra.Command {
	tags := locale.Builtin().Tags()
	return &cobra.Command{
		Use:       "locale [" + strings.Join(tags, "|") + "]",
		Short:     "Print a built-in message catalogue, to translate or reword",
		Example:   "  argseal locale > locales/fr.yaml",
		ValidArgs: tags,
		Args:      cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalogs, err := locale.Builtin().WithDefault(append(args, tags[0])[0])
			if err != nil {
				return fmt.Errorf("%q is not built in; name one of %s", args[0], strings.Join(tags, ", "))
			}
			return yaml.NewEncoder(cmd.OutOrStdout()).Encode(catalogs.For().Texts())
		},
	}
}
