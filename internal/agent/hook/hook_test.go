package hook_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/client"
	"github.com/argseal/argseal/internal/agent/hook"
)

func event(name, folder, input string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s1","cwd":%q,"tool_name":"Bash","tool_input":%s}`, name, folder, input)
}

func noServer() (*client.Client, error) { return nil, errors.New("no server") }

func answer(t *testing.T, host *hook.Host, input string, o hook.Options) hook.Reply {
	if o.Timeout = time.Minute; o.Client == nil {
		o.Client = noServer
	}
	return host.Answer(t.Context(), strings.NewReader(input), o)
}

func TestAPanicBlocksInTheEventsOwnTerms(t *testing.T) {
	o := hook.Options{Client: func() (*client.Client, error) { panic("sample") }}
	if r := answer(t, hook.ClaudeCode, event("PreToolUse", "/", "{}"), o); r.Exit != hook.ExitBlock || !strings.Contains(r.Stderr, "sample") {
		t.Errorf("%+v", r)
	}
	if r := answer(t, hook.Codex, event("PermissionRequest", "/", "{}"), o); r.Exit != 0 || !strings.Contains(r.Stdout, `"behavior":"deny"`) {
		t.Errorf("%+v", r)
	}
}

func TestInputThatNeverEndsIsBlockedInTime(t *testing.T) {
	input, open := io.Pipe()
	defer open.Close()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if r := hook.Gemini.Answer(stopped, input, hook.Options{Timeout: time.Minute}); r.Exit != hook.ExitBlock {
		t.Errorf("%+v", r)
	}
}

func TestBadInputBlocks(t *testing.T) {
	for _, input := range []string{
		"", "null", "[]", "{}", "not JSON", event("PreToolUse", "/", `"ls"`), event("PreToolUse", "/", `{"a":1,"a":2}`),
		event("Stop", "/", "{}"), event("BeforeTool", "/", "{}"), event("PreToolUse", "/", "{}") + "{}", `{"hook_event_name":"PreToolUse","tool_input":{}}`,
	} {
		if r := answer(t, hook.ClaudeCode, input, hook.Options{ProtectOnly: true}); r.Exit != hook.ExitBlock || r.Stderr == "" {
			t.Errorf("%s: %+v", input, r)
		}
	}
}

func TestClaudeCodesHookAnswersCursorInCursorsTerms(t *testing.T) {
	input := "\ufeff" + `{"hook_event_name":"preToolUse","cursor_version":"3","tool_name":"Read","tool_input":{}}`
	if r := answer(t, hook.ClaudeCode, input, hook.Options{ProtectOnly: true}); r != (hook.Reply{Stdout: "{}\n"}) {
		t.Errorf("%+v", r)
	}
}

func TestACallThatNamesAProtectedFileIsBlockedWithoutAsking(t *testing.T) {
	home := emptyHome(t)
	key, data, project := filepath.Join(home, "server", "argseal.key"), filepath.Join(home, "my data"), filepath.Join(home, "project")
	if err := errors.Join(os.MkdirAll(project, 0o700), os.MkdirAll(filepath.Dir(key), 0o700), os.WriteFile(key, nil, 0o600), os.Symlink(key, filepath.Join(project, "link"))); err != nil {
		t.Fatal(err)
	}
	for input, blocked := range map[string]bool{
		`{"file_path":"` + key + `"}`:                          true,
		`{"include":["a","../my data/store.db"]}`:              true,
		`{"file_path":"link"}`:                                 true,
		`{"command":"cat ~/server/ARGSEAL.key|wc"}`:            true,
		`{"command":"wc <\"$HOME\"/server/./argseal.key"}`:     true,
		`{"command":"ls ~/my\\ data"}`:                         true,
		`{"command":"cat ../server/argseal.key.md"}`:           false,
		`{"command":"ls ~/server; cat argseal.key"}`:           false,
		`{"file_path":"notes.md","content":"see ` + key + `"}`: false,
	} {
		r := answer(t, hook.Gemini, event("BeforeTool", project, input), hook.Options{Protect: []string{key, data}, ProtectOnly: true})
		if strings.Contains(r.Stdout, `"deny"`) != blocked || strings.Contains(r.Stdout, "closed to agents") != blocked {
			t.Errorf("%s: %+v", input, r)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(event("PermissionRequest", "/", `{"command":["ls"]}`))
	f.Add(`{"hook_event_name":"beforeShellExecution","cursor_version":"3","command":"ls","workspace_roots":["/"]}`)
	f.Fuzz(func(t *testing.T, input string) {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("XDG_CACHE_HOME", "")
		r := answer(t, hook.ClaudeCode, input, hook.Options{Protect: []string{"/srv/sample"}})
		if strings.Contains(r.Stdout, `":"allow"`) || strings.Contains(r.Stdout, "the hook failed") {
			t.Errorf("%+v", r)
		}
	})
}
