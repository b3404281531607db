//go:build interop

package agents

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/argseal/argseal/argsealtest"
	"github.com/argseal/argseal/internal/testbed"
)

// These run the peers in e2e/interop/mcp, with what scripts/interop.d/mcp.sh installs.

// sampleCalls is the conversation with each SDK's sample server. Not all of them have greet.
const sampleCalls = `[
	{"name":"read:docs","arguments":{"query":{"year":-1,"author":1,"id":1234567890123456789}}},
	{"name":"read mower status","arguments":{}},
	{"name":"regional","arguments":{"region":"Zürich"}},
	{"name":"regional","arguments":{"region":7}},
	{"name":"slow","arguments":{}},
	{"name":"greet","arguments":{}},
	{"name":"missing","arguments":{}}]`

// mcpServer is a server, a conversation to hold with it, and something that must be heard in that.
type mcpServer struct {
	command      []string
	calls, heard string
}

func installed(t *testing.T, path string) string { return inRepository(t, ".tools/mcp/"+path) }

func pythonPeer(t *testing.T, script string, args ...string) []string {
	return append([]string{installed(t, "bin/python"), inRepository(t, "e2e/interop/mcp/"+script)}, args...)
}

func referenceServer(t *testing.T, name string) []string {
	return []string{"node", installed(t, "node_modules/@modelcontextprotocol/server-"+name+"/dist/index.js")}
}

func peerCommand(t *testing.T, argv []string, env ...string) *exec.Cmd {
	cmd := isolated(t, t.TempDir(), argv[0], argv[1:]...)
	cmd.Env = append(append(cmd.Env, env...), "FASTMCP_CHECK_FOR_UPDATES=off", "FASTMCP_TELEMETRY_MODE=off",
		"FASTMCP_SHOW_SERVER_BANNER=false", "MEMORY_FILE_PATH="+filepath.Join(cmd.Dir, "memory.jsonl"))
	return cmd
}

// listen starts a program that serves on a port, and returns its MCP endpoint and the way to end it.
func listen(t *testing.T, cmd *exec.Cmd, port int) (url string, kill func()) {
	check(t, cmd.Start())
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(kill)
	address := fmt.Sprint("127.0.0.1:", port)
	testbed.Eventually(t, cmd.String()+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp", kill
}

// approving is an Argseal at which every call needs the person, who always says yes.
type approving struct {
	gateway, env []string
	prompts      atomic.Int32
}

func newApproving(t *testing.T) *approving {
	server := argsealtest.Start(t, `tools: {"*": {tier: tap}}`)
	a := &approving{
		gateway: []string{testbed.Binary(t), "gateway", "--server", server.URL, "--user", argsealtest.User},
		env:     []string{"ARGSEAL_CLIENT_ID=" + server.ClientID, "ARGSEAL_CLIENT_SECRET=" + server.ClientSecret},
	}
	server.Answer(func(p argsealtest.Prompt) error { a.prompts.Add(1); return p.Approve() })
	return a
}

// compare has a client hold the conversation directly and through the gateway.
func (a *approving) compare(t *testing.T, client []string, server mcpServer, direct, guarded []string) {
	talk := func(to []string) []string {
		result := testbed.Exec(t, peerCommand(t, slices.Concat(client, []string{server.calls}, to), a.env...))
		expect(t, result, 0, server.heard)
		return strings.Split(result.Stdout, "\n")
	}
	a.prompts.Store(0)
	want, got := talk(direct), talk(guarded)
	for i := range max(len(want), len(got)) {
		if i == min(len(want), len(got)) || !sameJSON(want[i], got[i]) {
			t.Fatalf("directly:\n%s\nthrough the gateway:\n%s", strings.Join(want[i:], "\n"), strings.Join(got[i:], "\n"))
		}
	}
	if calls := strings.Count(server.calls, `"arguments"`); int(a.prompts.Load()) < calls {
		t.Fatalf("%d calls had only %d prompts", calls, a.prompts.Load())
	}
}

// sameJSON overlooks the order of members, which some SDKs do not keep.
func sameJSON(a, b string) bool {
	sorted := func(text string) string {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&value) != nil {
			return text
		}
		return fmt.Sprint(value)
	}
	return sorted(a) == sorted(b)
}

func TestMCPIsTheSameThroughTheGateway(t *testing.T) {
	t.Parallel()
	gopeer, notes := installed(t, "gopeer"), t.TempDir()
	check(t, os.WriteFile(filepath.Join(notes, "a.txt"), []byte("A sample note."), 0o600))
	clients := map[string][]string{
		"TypeScript 1": {"node", installed(t, "client.mjs"), "1"}, "TypeScript 2": {"node", installed(t, "client.mjs"), "2"},
		"Python": pythonPeer(t, "client.py"), "Go": {gopeer, "talk"},
	}
	for name, server := range map[string]mcpServer{
		"TypeScript": {[]string{"node", installed(t, "server.mjs")}, sampleCalls, "released"},
		"Python":     {pythonPeer(t, "server.py", "sdk"), sampleCalls, "Hello, Sample."},
		"FastMCP":    {pythonPeer(t, "server.py", "fastmcp"), sampleCalls, "released"},
		"Go":         {[]string{gopeer, "serve"}, sampleCalls, "released"},
		"everything": {referenceServer(t, "everything"), `[{"name":"get-tiny-image","arguments":{}},{"name":"get-sum","arguments":{"a":0.1,"b":1e21}},
			{"name":"get-structured-content","arguments":{"location":"Chicago"}},{"name":"trigger-elicitation-request","arguments":{}}]`, "Name: Sample"},
		"memory": {referenceServer(t, "memory"), `[{"name":"create_entities","arguments":{"entities":[{"name":"Sample","entityType":"person","observations":["tall"]}]}},
			{"name":"read_graph","arguments":{}}]`, "tall"},
		"filesystem": {filesystemServer(t, notes), `[{"name":"read_text_file","arguments":{"path":"a.txt"}},{"name":"read_text_file","arguments":{"path":"b.txt"}}]`, "A sample note."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApproving(t)
			each := func(transport string, direct, guarded []string) {
				for name, client := range clients {
					t.Run(name+" on "+transport, func(t *testing.T) { a.compare(t, client, server, direct, guarded) })
				}
			}
			each("stdio", server.command, slices.Concat(a.gateway, []string{"--"}, server.command))
			if server.calls == sampleCalls {
				back, front := testbed.FreePort(t), testbed.FreePort(t)
				direct, _ := listen(t, peerCommand(t, append(server.command, fmt.Sprint(back))), back)
				guarded, _ := listen(t, peerCommand(t, append(a.gateway, "--upstream", direct, "--listen", fmt.Sprint("127.0.0.1:", front)), a.env...), front)
				each("HTTP", []string{direct}, []string{guarded})
			}
		})
	}
}

func TestMCPTasksOfTheOfficialClientWaitForThePerson(t *testing.T) {
	s := newStage(t)
	argv := []string{"node", installed(t, "tasks.mjs"), testbed.Binary(t), "gateway", "--server", s.url, "--user", "u1", "--"}
	expect(t, s.run(peerCommand(t, append(argv, referenceServer(t, "everything")...))), 0, "passed")
}

func TestMCPCallsRunAfterARealServerRestarts(t *testing.T) {
	t.Parallel()
	a, port := newApproving(t), testbed.FreePort(t)
	server := pythonPeer(t, "server.py", "sdk", fmt.Sprint(port))
	url, kill := listen(t, peerCommand(t, server), port)
	transport := &mcp.CommandTransport{Command: peerCommand(t, append(a.gateway, "--upstream", url), a.env...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	check(t, err)
	defer session.Close()
	kill()
	listen(t, peerCommand(t, server), port)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "regional", Arguments: map[string]string{"region": "north"}})
	check(t, err)
	if text, _ := json.Marshal(result); result.IsError || !strings.Contains(string(text), "north") || a.prompts.Load() != 1 {
		t.Fatalf("got %s after %d prompts", text, a.prompts.Load())
	}
}
