//go:build interop

// Package scim_test runs scim2-tester against the built binary.
package scim_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestSCIM2TesterFindsNoFault(t *testing.T) {
	const token = "sample-scim-token-0123456789abcdef"
	python := os.Getenv("ARGSEAL_SCIM_PYTHON")
	if python == "" {
		t.Fatal("run this with `scripts/interop scim`, which installs scim2-tester")
	}
	bed := testbed.Start(t, testbed.Options{Config: "scim: {token: " + token + "}"})
	check := exec.CommandContext(t.Context(), python, "check.py", bed.Issuer+"/scim/v2")
	check.Env = []string{"HOME=" + t.TempDir(), "SCIM_TOKEN=" + token}
	output, err := check.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}
