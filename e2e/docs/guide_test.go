package docs_test

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

// guide follows one page of docs/guides from top to bottom, in an empty folder.
// Its test fails if a block is left over. In a console block, lines that begin
// with "$ " are commands, and the others must be printed, in that order; "…"
// stands for any text.
type guide struct {
	// Bed lends its webhook and its clients. Its own server is never started, and
	// its port takes the place of 8080.
	*testbed.Bed
	t      *testing.T
	folder string
	left   []block
	env    []string
	// own replaces the guide's sample values with the test's.
	own []string
}

func isGuide(b block) bool { return filepath.Dir(b.page) == "docs/guides" }

func follow(t *testing.T, name string) *guide {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Stopped: true})
	_, port, _ := strings.Cut(bed.Nodes[0].Address, ":")
	g := &guide{Bed: bed, t: t, folder: t.TempDir(), own: []string{":8080", ":" + port}}
	g.env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(testbed.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")}
	g.left = slices.DeleteFunc(blocks(t, "console", "yaml"), func(b block) bool { return b.page != "docs/guides/"+name })
	t.Cleanup(func() {
		if len(g.left) > 0 && !t.Failed() {
			t.Errorf("%s was not followed to its end:\n%s", name, g.left[0].text)
		}
	})
	return g
}

// next returns the next block, which must begin so.
func (g *guide) next(begins string) string {
	g.t.Helper()
	if len(g.left) == 0 || !strings.HasPrefix(strings.TrimPrefix(g.left[0].text, "$ "), begins) {
		g.t.Fatalf("the guide's next block does not begin %q", begins)
	}
	text := strings.NewReplacer(g.own...).Replace(g.left[0].text)
	g.left = g.left[1:]
	return text
}

// save writes the next block, and any more text, to a file.
func (g *guide) save(begins, file, more string) {
	g.t.Helper()
	if err := os.WriteFile(filepath.Join(g.folder, file), []byte(g.next(begins)+more), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// run runs the next block, and returns what it printed.
func (g *guide) run(begins string) string {
	g.t.Helper()
	return g.start(begins)()
}

// serve starts the next block, and waits until the server is ready.
func (g *guide) serve(begins string) {
	g.t.Helper()
	g.start(begins)
	g.awaitServer()
}

func (g *guide) awaitServer() {
	g.t.Helper()
	testbed.Eventually(g.t, "the server", func() bool {
		answer, err := g.HTTP.Get(g.Issuer + "/readyz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})
}

// start runs the next block in the background. wait checks and returns what it printed.
func (g *guide) start(begins string) (wait func() string) {
	g.t.Helper()
	var script, wanted []string
	continued := false
	for line := range strings.Lines(g.next(begins)) {
		if command, is := strings.CutPrefix(line, "$ "); is || continued {
			script, continued = append(script, command), strings.HasSuffix(line, "\\\n")
		} else if words := strings.Fields(regexp.QuoteMeta(line)); len(words) > 0 {
			wanted = append(wanted, strings.ReplaceAll(strings.Join(words, `\s+`), "…", ".*"))
		}
	}
	var printed bytes.Buffer
	shell := exec.CommandContext(g.t.Context(), "bash", "-euo", "pipefail", "-c", strings.Join(script, ""))
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = g.folder, g.env, &printed, &printed
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	if err := shell.Start(); err != nil {
		g.t.Fatal(err)
	}
	ended := sync.OnceValue(shell.Wait)
	g.t.Cleanup(func() { _ = ended() })
	return func() string {
		g.t.Helper()
		if err := ended(); err != nil || !regexp.MustCompile("(?s)"+strings.Join(wanted, ".*")).Match(printed.Bytes()) {
			g.t.Fatalf("%s: %v; want\n%s\ngot\n%s", script, err, strings.Join(wanted, "\n"), &printed)
		}
		return printed.String()
	}
}

func TestEveryGuideIsFollowedByATest(t *testing.T) {
	var source strings.Builder
	for _, file := range files(t, "_test.go") {
		source.WriteString(read(t, file))
	}
	for _, page := range files(t, ".md") {
		if isGuide(block{page: page}) && !strings.Contains(source.String(), filepath.Base(page)+`"`) {
			t.Errorf("no test names %s", page)
		}
	}
}
