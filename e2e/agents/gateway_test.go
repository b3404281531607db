package agents

import (
	"bufio"
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/argseal/argseal/internal/testbed"
)

func (s *stage) wantTwoWrites() {
	s.t.Helper()
	testbed.Eventually(s.t, "two recorded writes", func() bool {
		list, writes := s.Agent.Get("/approvals?login_hint=u1"), 0
		for i := range 10 {
			if at := fmt.Sprintf("approvals.%d.", i); list.Field(at+"tool") == "write_file" && list.Field(at+"outcome") == "succeeded" {
				writes++
			}
		}
		return writes == 2
	})
}

func TestTheOfficialClientDrivesTheFilesystemServerOnStdio(t *testing.T) {
	s, dir := newStage(t), t.TempDir()
	gateway := []string{dir, testbed.Binary(t), "gateway", "--server", s.url, "--user", "user@example.com", "--state-dir", t.TempDir(), "--"}
	expect(t, s.run(s.NodeScript("filesystem.mjs", slices.Concat(gateway, filesystemServer(t, dir))...)), 0, "passed")
	s.wantTwoWrites()
}

func TestTheOfficialClientDrivesTheFilesystemServerOnHTTP(t *testing.T) {
	s, dir := newStageOn(t, testbed.Redis), t.TempDir()
	address := fmt.Sprint("127.0.0.1:", testbed.FreePort(t))
	endpoint := "http://" + address + "/mcp"
	keys, token := issueBearer(t, endpoint)

	gateway := s.Command(slices.Concat([]string{
		"gateway", "--server", s.url, "--listen", address, "--url", endpoint, "--issuer", sampleIssuer, "--jwks", keys, "--state-dir", t.TempDir(), "--",
	}, filesystemServer(t, dir))...)
	gateway.Env = append(gateway.Env, "ARGSEAL_CLIENT_ID=agent", "ARGSEAL_CLIENT_SECRET="+testbed.AgentSecret)
	var log strings.Builder
	gateway.Stderr = &log
	if err := gateway.Start(); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "the gateway to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	expect(t, s.run(s.NodeScript("filesystem.mjs", dir, endpoint, token)), 0, "passed")
	s.wantTwoWrites()

	if err := gateway.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := gateway.Wait(); err != nil || strings.Contains(log.String(), token) {
		t.Fatalf("%v: %s", err, &log)
	}
}

const sampleIssuer = "https://login.example.com"

// issueBearer returns the URL of a key set, and a token of u1's that it verifies.
func issueBearer(t *testing.T, audience string) (keys, token string) {
	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := jose.JSONWebKey{Key: public}.MarshalJSON()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"keys":[%s]}`, key) }))
	t.Cleanup(server.Close)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: private}, nil)
	if err == nil {
		expiry := jwt.NewNumericDate(time.Now().Add(time.Hour))
		token, err = jwt.Signed(signer).Claims(jwt.Claims{Issuer: sampleIssuer, Subject: "u1", Audience: jwt.Audience{audience}, Expiry: expiry}).Serialize()
	}
	if err != nil {
		t.Fatal(err)
	}
	return server.URL, token
}

func TestTheChildDoesNotInheritTheCredentials(t *testing.T) {
	s := newStage(t)
	cmd := s.Command("gateway", "--server", s.url, "--user", "u1", "--", "node", "-e", "console.error(JSON.stringify(process.env))")
	cmd.Env = append(cmd.Env, "COPY="+testbed.AgentSecret, "KEPT=kept")
	// With its input open, the gateway ends only when the child does.
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	result := s.run(cmd)
	expect(t, result, 1, `"KEPT":"kept"`)
	expect(t, result, 1, "the MCP server has stopped")
	if strings.Contains(result.Stderr, testbed.AgentSecret) || strings.Contains(result.Stderr, "ARGSEAL_") {
		t.Fatal("the child got the credentials")
	}
}

func TestAServerThatPrintsABannerAndWillNotStopIsStillServed(t *testing.T) {
	s := newStage(t)
	const server = `console.log('Starting up...\n{"level":"info"}');
		setInterval(() => {}, 1000);
		process.stdin.once("data", () => console.log('{"jsonrpc":"2.0","id":1,"result":{}}'));`
	cmd := s.Command("gateway", "--server", s.url, "--user", "u1", "--", "node", "-e", server)
	cmd.Env = append(cmd.Env, "ARGSEAL_CLIENT_ID=agent", "ARGSEAL_CLIENT_SECRET="+testbed.AgentSecret)
	var log strings.Builder
	cmd.Stderr = &log
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	answer, _ := bufio.NewReader(output).ReadString('\n')
	input.Close()
	if err := cmd.Wait(); err != nil || testbed.Field(answer, "result") != "{}" || !strings.Contains(log.String(), "Starting up") {
		t.Fatal(err, answer, log.String())
	}
}

func TestADraftIsAValidConfigThatLowersNothing(t *testing.T) {
	s := newStage(t)
	draft := s.MustRun(append([]string{"gateway", "draft", "--"}, filesystemServer(t, t.TempDir())...)...)
	if !strings.Contains(draft, "\"read_text_file\":\n    tier: tap # claims to be read-only") || strings.Contains(draft, "tier: none") {
		t.Fatal(draft)
	}
	s.Configure(draft)
	s.MustRun("check")
}

func TestWrongUsageNamesTheFix(t *testing.T) {
	s := newStage(t)
	for line, fix := range map[string]string{
		"gateway --server URL --user u1":                          "after --",
		"gateway --server URL -- node":                            "--user is missing",
		"gateway --user u1 -- node":                               "--server is missing",
		"gateway --server URL --user u1 -- no-such-program":       "check the command",
		"gateway --server URL --user u1 --issuer URL -- node":     "add --listen",
		"gateway --server URL --user u1 --listen :0 -- node":      "bearer token names the user",
		"gateway --server URL --listen 127.0.0.1:0 -- node":       "--listen needs --issuer",
		"gateway --server URL --listen :0 --issuer URL -- node":   "--url must be",
		"ask --server URL --user u1":                              "the tool's name",
		"ask --server URL --user u1 refund {amount:1}":            "not one JSON object",
		"ask --server URL --user u1 refund []":                    "not an object",
		"ask --server URL --user u1 refund {} -- no-such-program": "check the command",
	} {
		expect(t, s.run(s.Command(strings.Fields(strings.ReplaceAll(line, "URL", s.url))...)), 1, fix)
	}
	expect(t, s.Run("gateway", "--server", s.url, "--user", "u1", "--", "node"), 1, "ARGSEAL_CLIENT_SECRET")
	if prompts := s.play("prompts"); prompts != "0" {
		t.Fatal(prompts, "prompts were sent")
	}
}

func TestTheGatewayCarriesOnWhenANewUserEnrols(t *testing.T) {
	s := newStage(t)
	const server = `process.stdin.once("data", (line) => {
		console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result: { content: [], ran: true } }));
		process.stdin.destroy();
	})`
	cmd := s.Command("gateway", "--server", s.url, "--user", "u1", "--hold", "5m", "--expiry", "3d", "--state-dir", t.TempDir(), "--", "node", "-e", server)
	input, err := cmd.StdinPipe()
	check(t, err)
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_environment"}}`)
	expect(t, s.run(cmd, "enrol"), 1, `"ran":true`)
}
