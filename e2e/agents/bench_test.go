package agents

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/argseal/argseal/internal/testbed"
)

// BenchmarkGatewayOverhead makes one allowed call of the filesystem server over
// and over, through the gateway and then directly, with a real server on SQLite.
func BenchmarkGatewayOverhead(b *testing.B) {
	bed, server := testbed.Start(b, testbed.Options{Config: config, Stopped: true}), filesystemServer(b, b.TempDir())
	bed.Nodes[0].Args = []string{"--log-level", "info"}
	bed.Nodes[0].Start()
	gateway := bed.Command(append([]string{"gateway", "--server", bed.Issuer, "--user", "u1", "--"}, server...)...)
	gateway.Env = append(gateway.Env, "ARGSEAL_CLIENT_ID=agent", "ARGSEAL_CLIENT_SECRET="+testbed.AgentSecret)
	callDirect, callGated := timedCall(b, exec.Command(server[0], server[1:]...)), timedCall(b, gateway)
	for range 200 {
		callDirect()
		callGated()
	}
	var direct, gated []float64
	for b.Loop() {
		gated = append(gated, callGated())
	}
	for range gated {
		direct = append(direct, callDirect())
	}
	slices.Sort(direct)
	slices.Sort(gated)
	median := len(direct) / 2
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct[median], "direct-p50-ms")
	b.ReportMetric(gated[median], "gateway-p50-ms")
	b.ReportMetric(gated[median]-direct[median], "added-p50-ms")
}

// timedCall returns a function that makes a call and gives its time in milliseconds.
func timedCall(b *testing.B, cmd *exec.Cmd) func() float64 {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "benchmark"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).
		Connect(b.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = session.Close() })
	return func() float64 {
		began := time.Now()
		result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "list_allowed_directories"})
		if err != nil || result.IsError {
			b.Fatal(result, err)
		}
		return time.Since(began).Seconds() * 1000
	}
}
