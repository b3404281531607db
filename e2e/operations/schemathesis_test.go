//go:build interop

package operations_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/softkey"
)

func TestSchemathesisFindsNoFault(t *testing.T) {
	program := os.Getenv("ARGSEAL_SCHEMATHESIS")
	if program == "" {
		t.Fatal("run this with `scripts/interop openapi`, which installs Schemathesis")
	}
	bed := testbed.Start(t, testbed.Options{Config: testbed.Overlay(t, everyEdge, `
token_ttl: 1h
channels: {webhook: {url: "${HOOK_URL}"}}
clients: [{id: agent, redeems: ["*"]}]`)})
	device := enrolApp(bed, softkey.New(bed.Issuer)).Field("device_token")
	token := bed.Ask(nil).Approve().Token()
	denied := bed.Agent.Gate("refund", `{"amount":1}`)
	denied.Decide("deny").Want(200, "")

	root := testbed.Root(t)
	run := exec.CommandContext(t.Context(), program, "--config-file", filepath.Join(root, "e2e/operations/testdata/schemathesis.toml"),
		"run", filepath.Join(root, "docs/openapi.yaml"), "--url", bed.Issuer, "--no-color")
	run.Dir = t.TempDir()
	run.Env = []string{
		"HOME=" + run.Dir, "AGENT_SECRET=" + testbed.AgentSecret, "ACCESS_TOKEN=" + token, "DEVICE_TOKEN=" + device,
		"SCIM_TOKEN=" + scimToken, "ADMIN_TOKEN=" + adminToken, "PLATFORM_SECRET=" + platformSecret, "APPROVAL=" + denied.ID,
		"LINK=" + path.Base(denied.Prompt().URL),
	}
	output, err := run.CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}
