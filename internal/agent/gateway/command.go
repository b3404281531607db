package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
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
		return &process{cmd: cmd, ended: make(chan error, 1)}
	}, nil
}

// process is the SDK's command transport, but for a server that also prints a
// banner or a log line to its standard output, as many do.
type process struct {
	stdin io.WriteCloser
	cmd   *exec.Cmd
	ended chan error
}

func (p *process) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	output, stdout := io.Pipe()
	p.cmd.Stdout = stdout
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	messages, sifted := io.Pipe()
	go func() {
		sifted.CloseWithError(sift(output, sifted, p.cmd.Stderr))
		output.Close()
	}()
	go func() {
		p.ended <- p.cmd.Wait()
		stdout.Close()
	}()
	return (&mcp.IOTransport{Reader: drained{messages, p}, Writer: unclosed{p.stdin}}).Connect(ctx)
}

// drained ends the process before it stops reading, so that its last answers are heard.
type drained struct {
	*io.PipeReader
	process *process
}

func (d drained) Close() error {
	defer d.PipeReader.Close()
	return d.process.stop()
}

// unclosed leaves the closing of the server's input to stop.
type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// stop closes the server's input, as MCP asks, and then insists.
func (p *process) stop() error {
	_ = p.stdin.Close()
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill, os.Kill} {
		select {
		case err := <-p.ended:
			return err
		case <-time.After(2 * time.Second):
			// Windows has no SIGTERM, and gets to the next one.
			_ = p.cmd.Process.Signal(signal)
		}
	}
	return errors.New("it could not be stopped")
}

// sift sends each line that is a JSON-RPC message one way, and the rest the other.
func sift(output io.Reader, messages, rest io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		line := append(slices.Clip(bytes.TrimSpace(lines.Bytes())), '\n')
		var read envelope
		if json.Unmarshal(line, &read, lenient()) != nil || read.Version != "2.0" {
			_, _ = rest.Write(line)
		} else if _, err := messages.Write(line); err != nil {
			return err
		}
	}
	return lines.Err()
}

type envelope struct {
	Version string `json:"jsonrpc"`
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
