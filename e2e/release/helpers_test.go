// Package release holds the program to what earlier releases promised and
// stored, and tries what scripts/release makes.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testdata(t *testing.T, path ...string) string {
	return filepath.Join(testbed.Root(t), "testdata", filepath.Join(path...))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func write(t *testing.T, text string, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(text), 0o644))
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// succeed runs a command that must exit 0, and returns its output.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := testbed.Exec(t, cmd)
	if result.Exit != 0 {
		t.Fatalf("%v: %v", cmd, result)
	}
	return result.Stdout
}
