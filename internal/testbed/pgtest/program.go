package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// command finds a program on PATH, or where Debian puts those of a server.
func command(tb testing.TB, name string, args ...string) *exec.Cmd {
	tb.Helper()
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	slices.Reverse(installed)
	for _, candidate := range append(installed, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			cmd := exec.Command(path, args...)
			cmd.Dir, cmd.SysProcAttr = os.TempDir(), unprivileged()
			return cmd
		}
	}
	tb.Fatalf("%s is not on PATH; scripts/test installs it", name)
	return nil
}

// privateDir makes a folder that belongs to the user whom the programs run as.
func privateDir(tb testing.TB) string {
	dir, err := os.MkdirTemp("", "argseal-postgres-")
	check(tb, err)
	if os.Geteuid() == 0 {
		check(tb, os.Chown(dir, nobody, nobody))
	}
	return dir
}

// nobody is the user and group that root runs the programs as, since they refuse root.
const nobody = 65534
