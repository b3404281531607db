//go:build interop && linux

// Package deploy_test runs what scripts/release makes, as it would be deployed.
package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const (
	version = "1.2.3"
	// user is the image's.
	user = 65532
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a program that must succeed, with nothing of this machine's environment.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return succeed(t, cmd)
}

func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := testbed.Exec(t, cmd)
	if result.Exit != 0 {
		t.Fatalf("%v: %v", cmd, result)
	}
	return result.Stdout + result.Stderr
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// released returns a file of the release that the script has built.
func released(t *testing.T, suffix string) string {
	dist := os.Getenv("ARGSEAL_DIST")
	if dist == "" {
		t.Fatal("run this with `scripts/interop release kubernetes`, which builds a release")
	}
	return filepath.Join(dist, "argseal_"+version+"_"+suffix)
}

// container is the image's file system, with what its config says to run.
type container struct{ root, config string }

// unpack has skopeo pick this machine's image from the archive, and unpacks it.
func unpack(t *testing.T) container {
	dir, archive := t.TempDir(), "oci-archive:"+released(t, "image.tar")
	c := container{root: filepath.Join(dir, "root")}
	run(t, dir, "skopeo", "--insecure-policy", "--tmpdir", dir, "copy", "--quiet", archive, "dir:image")
	c.config = run(t, dir, "skopeo", "inspect", "--config", "dir:image")
	layer := testbed.Field(run(t, dir, "skopeo", "inspect", "--raw", "dir:image"), "layers.0.digest")
	must(t, os.Mkdir(c.root, 0o755))
	run(t, dir, "tar", "--numeric-owner", "-xzf", "image/"+strings.TrimPrefix(layer, "sha256:"), "-C", c.root)
	// A container engine adds this file. Without it, localhost would be looked up in the DNS.
	must(t, os.WriteFile(filepath.Join(c.root, "etc/hosts"), []byte("127.0.0.1 localhost\n"), 0o644))
	return c
}

// command runs the image's entry point, which sees only the image, as the image's user.
func (c container) command(t *testing.T, args ...string) *exec.Cmd {
	setting := func(name string) string { return testbed.Field(c.config, "config."+name) }
	if setting("User") != fmt.Sprintf("%d:%[1]d", user) {
		t.Fatalf("the image's user is %q", setting("User"))
	}
	if len(args) == 0 {
		args = []string{setting("Cmd.0")}
	}
	cmd := exec.CommandContext(t.Context(), setting("Entrypoint.0"), args...)
	cmd.Dir, cmd.Env = setting("WorkingDir"), []string{setting("Env.0")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: c.root, Credential: &syscall.Credential{Uid: user, Gid: user}}
	if os.Geteuid() != 0 {
		// Only root can become another user, so anyone else gets a namespace in which they are that user.
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Chroot: c.root, Cloneflags: syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getegid(), Size: 1}},
		}
	}
	return cmd
}

func TestTheImageRunsAWholeFlowAsItsOwnUser(t *testing.T) {
	c := unpack(t)
	holds(t, succeed(t, c.command(t, "version")), "argseal "+version)
	holds(t, succeed(t, c.command(t, "demo", "--auto")), "already_redeemed")
	roots, err := os.ReadFile(filepath.Join(c.root, "etc/ssl/certs/ca-certificates.crt"))
	if err != nil || strings.Count(string(roots), "BEGIN CERTIFICATE") < 50 {
		t.Errorf("the image cannot check a vendor's certificate: %v", err)
	}
}

// A small program stands in for the other architecture, whose real build takes minutes.
func TestTheImageArchiveHoldsEachArchitecture(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600))
	goCommand := func(architecture string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = testbed.Root(t), append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOARCH="+architecture)
		return cmd
	}
	archive := filepath.Join(dir, "image.tar")
	image := []string{"run", "-trimpath", "./packaging/image", version, archive}
	for _, architecture := range []string{"amd64", "arm64"} {
		image = append(image, filepath.Join(dir, architecture))
		succeed(t, goCommand(architecture, "build", "-trimpath", "-o", image[len(image)-1], filepath.Join(dir, "main.go")))
	}
	succeed(t, goCommand(runtime.GOARCH, image...))
	for _, architecture := range []string{"amd64", "arm64"} {
		holds(t, run(t, dir, "skopeo", "--tmpdir", dir, "--override-arch", architecture, "inspect", "oci-archive:"+archive), `"Architecture": "`+architecture)
	}
	holds(t, testbed.Exec(t, goCommand(runtime.GOARCH, append(image[:5], "/bin/sh")...)).Stderr, "is not a static Linux program")
}
