package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/text/textfile"
)

func hashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hash",
		Short:   "Print the args_hash of the arguments on standard input",
		Example: `  echo '{"amount": 240, "order": "8821"}' | argseal hash`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("hash reads the arguments on standard input; write `argseal hash < args.json`")
			}
			return nil
		},
	}
	showCanonical := cmd.Flags().Bool("canonical", false, "print the exact bytes that are hashed instead")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		args, err := readArguments(cmd.InOrStdin())
		if err != nil {
			return err
		}
		canonical, err := binding.Canonical(args)
		switch {
		case err != nil:
		case *showCanonical:
			_, err = cmd.OutOrStdout().Write(canonical)
		default:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), binding.HashCanonical(canonical))
		}
		return err
	}
	return cmd
}

// readArguments reads a call's arguments as a shell or an editor wrote them.
func readArguments(r io.Reader) ([]byte, error) {
	// This is beyond binding's own limit in any encoding, so its refusal is the one that shows.
	const most = 1 << 20
	var raw bytes.Buffer
	text, err := textfile.Read(io.TeeReader(r, &raw), most)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return raw.Bytes(), nil
	case err != nil:
		return nil, fmt.Errorf("read the arguments: %w", err)
	// Conversion from UTF-16 repairs a lone surrogate, and the hash would be of other text.
	case !bytes.HasSuffix(raw.Bytes(), text) && bytes.Contains(text, []byte(string(utf8.RuneError))):
		return nil, errors.New("the arguments are UTF-16 with a lone surrogate or U+FFFD; save them as UTF-8")
	}
	return text, nil
}
