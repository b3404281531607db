package agents

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/argseal/argseal/internal/testbed"
)

// desk is a folder in which the commands of docs/gateway.md work as they are written.
type desk struct {
	*testbed.Bed
	t   *testing.T
	dir string
}

func newDesk(t *testing.T, config string) desk {
	d := desk{testbed.Start(t, testbed.Options{Config: config}), t, t.TempDir()}
	if err := os.Mkdir(filepath.Join(d.dir, "notes"), 0o700); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d desk) shell(line, id, secret string) *exec.Cmd {
	line = strings.NewReplacer("http://localhost:8080", d.Issuer, "https://argseal.example.com", d.Issuer).Replace(line)
	cmd := exec.CommandContext(d.t.Context(), "sh", "-c", "exec "+strings.TrimSpace(line))
	path := []string{filepath.Dir(testbed.Binary(d.t)), inRepository(d.t, "node_modules/.bin"), os.Getenv("PATH")}
	cmd.Dir, cmd.Env = d.dir, []string{"PATH=" + strings.Join(path, ":"), "HOME=" + d.dir, "ARGSEAL_CLIENT_ID=" + id, "ARGSEAL_CLIENT_SECRET=" + secret}
	return cmd
}

// write approves one write through the gateway, and returns its card's title.
func (d desk) write(transport mcp.Transport, name string) (title string) {
	t, earlier := d.t, len(d.Hook.Messages(requested))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	ended := make(chan error, 1)
	go func() {
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: map[string]string{"path": name, "content": "written"}})
		ended <- err
	}()
	testbed.Eventually(t, "a prompt", func() bool { return len(d.Hook.Messages(requested)) > earlier })
	prompt := d.Hook.Messages(requested)[earlier]
	d.Anyone().Decide(prompt, "approve").Want(http.StatusOK, "")
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if written, err := os.ReadFile(filepath.Join(d.dir, "notes", name)); string(written) != "written" {
		t.Fatal(err)
	}
	return testbed.Field(prompt.Body, "data.title")
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestEverySnippetOfTheGatewaysManualRuns(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(inRepository(t, "docs/gateway.md"))
	blocks := regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(blocks) != 5 {
		t.Fatalf("%v: the page has %d snippets; run each of them here", err, len(blocks))
	}
	drafting, config, settings, alone, shared := blocks[0][1], blocks[1][1], blocks[2][1], blocks[3][1], blocks[4][1]
	var read struct {
		Servers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		} `json:"mcpServers"`
	}
	if err := json.Unmarshal([]byte(settings), &read); err != nil {
		t.Fatal(err)
	}
	entry := read.Servers["notes"]
	onStdio, id, secret := entry.Command+" "+strings.Join(entry.Args, " "), entry.Env["ARGSEAL_CLIENT_ID"], entry.Env["ARGSEAL_CLIENT_SECRET"]

	d := newDesk(t, config)
	if title := d.write(&mcp.CommandTransport{Command: d.shell(onStdio, id, secret)}, "a.txt"); !strings.Contains(title, "a.txt") {
		t.Fatal(title)
	}

	keys, token := issueBearer(t, "https://mcp.example.com/mcp")
	for i, line := range []string{alone, strings.Replace(shared, "--issuer", "--jwks "+keys+" --issuer", 1)} {
		address := fmt.Sprint("127.0.0.1:", testbed.FreePort(t))
		gateway := d.shell(strings.Replace(line, "127.0.0.1:8090", address, 1), id, secret)
		if err := gateway.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = gateway.Wait() })
		testbed.Eventually(t, "the gateway to listen", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
		transport := &mcp.StreamableClientTransport{Endpoint: "http://" + address + "/mcp"}
		if line != alone {
			transport.HTTPClient = &http.Client{Transport: bearer(token)}
		}
		d.write(transport, fmt.Sprint(i, ".txt"))
	}

	draft := testbed.Exec(t, d.shell(drafting, "", "")).Stdout
	client := regexp.MustCompile(`(?s)- id: (\S+).*?secret: (\S+)`).FindStringSubmatch(draft)
	drafted := newDesk(t, draft)
	if title := drafted.write(&mcp.CommandTransport{Command: drafted.shell(onStdio, client[1], client[2])}, "b.txt"); !strings.HasPrefix(title, "Write file: ") {
		t.Fatal(title)
	}
}
