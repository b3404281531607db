//go:build interop && linux

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestThePackagesProgramRunsAWholeFlow(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "dpkg-deb", "--extract", released(t, runtime.GOARCH+".deb"), "root")
	holds(t, run(t, dir, filepath.Join(dir, "root/usr/bin/argseal"), "demo", "--auto"), "already_redeemed")
}

// It installs the last commit. Every other module comes from this machine's cache.
func TestGoInstallFromAGitURLRunsAWholeFlow(t *testing.T) {
	const module = "github.com/argseal/argseal"
	dir := t.TempDir()
	commit := strings.TrimSpace(succeed(t, exec.CommandContext(t.Context(), "git", "rev-parse", "HEAD")))
	cache := strings.TrimSpace(succeed(t, exec.CommandContext(t.Context(), "go", "env", "GOMODCACHE")))

	install := exec.CommandContext(t.Context(), "go", "install", "-trimpath", module+"/cmd/argseal@"+commit)
	install.Dir, install.Env = dir, append(os.Environ(),
		"GOBIN="+dir, "CGO_ENABLED=0",
		"GOPROXY=file://"+cache+"/cache/download", "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+testbed.Root(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	)
	succeed(t, install)
	program := filepath.Join(dir, "argseal")
	holds(t, run(t, dir, program, "version"), commit[:12])
	holds(t, run(t, dir, program, "demo", "--auto"), "already_redeemed")
}
