package gateway

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Command returns the way to an MCP server that argv starts.
func Command(argv []string, secret string, stderr io.Writer) (func() mcp.Transport, error) {
	if _, err := exec.LookPath(argv[0]); err != nil {
		return nil, fmt.Errorf("%w; check the command after --", err)
	}
	return func() mcp.Transport {
		cmd := Child(argv, secret)
		cmd.Stderr, cmd.WaitDelay = stderr, time.Second
		return &mcp.CommandTransport{Command: cmd, TerminateDuration: 2 * time.Second}
	}, nil
}

// Child returns a command that cannot learn the credentials from this process:
// it inherits no variable of Argseal's, and none that holds the secret.
func Child(argv []string, secret string) *exec.Cmd {
	hideFromChildren()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(strings.ToUpper(name), "ARGSEAL_") || secret != "" && value == secret
	})
	return cmd
}
