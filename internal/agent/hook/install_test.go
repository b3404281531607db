package hook_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/agent/hook"
)

// emptyHome leaves the test no environment but a home of its own.
func emptyHome(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample() hook.Setup {
	return hook.Setup{
		Server: "http://localhost:8080", User: "u1", ClientID: "laptop", ClientSecret: "sample-secret",
		Program: "/opt/sample/argseal", Protect: []string{"/srv/sample/argseal.key"},
	}
}

// save writes a host's settings, and returns their path.
func save(t *testing.T, host *hook.Host, text string) string {
	path := must(host.SettingsFile())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o640) != nil {
		t.Fatal("cannot write", path)
	}
	return path
}

// apply makes a change, and returns the settings after it.
func apply(t *testing.T, change *hook.Change) string {
	t.Helper()
	if err := change.Apply(); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(change.Path)
	return string(text)
}

const others = `"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}], "Stop": []}`

func TestUninstallingRestoresTheFileByteForByte(t *testing.T) {
	for _, host := range hook.Hosts() {
		for _, original := range []string{
			"{}", "{\n  \"z\": 1e400,\n  \"a\": \"<é\\u00e9>\"\n}\n", `{"version":1,` + others + `}`,
			"\ufeff{\r\n\t\"permissions\": {\r\n\t\t\"deny\": []\r\n\t},\r\n\t\"hooks\": {}\r\n}\r\n",
			"// mine\n{\n    \"theme\": \"dark\" // at night\n}\n",
			`{"permissions": {"deny": ["Read(//srv/sample/argseal.key)"]}}`,
		} {
			emptyHome(t)
			path := save(t, host, original)
			installed := apply(t, must(host.Install(sample())))
			if again := must(host.Install(sample())); again.Diff() != "" || apply(t, again) != installed {
				t.Errorf("%s: a second install changes %s", host.Name, again.Diff())
			}
			valid := func(text string) bool { return json.Valid([]byte(strings.TrimPrefix(text, "\ufeff"))) }
			mixedEndings := strings.Contains(original, "\r") && strings.Count(installed, "\r\n") != strings.Count(installed, "\n")
			if !strings.Contains(installed, "hook "+host.Name) || strings.Contains(installed, "sample-secret") || valid(installed) != valid(original) || mixedEndings {
				t.Errorf("%s: installed as %s", host.Name, installed)
			}
			if restored := apply(t, must(host.Uninstall(""))); restored != original || must(os.Stat(path)).Mode() != 0o640 {
				t.Errorf("%s: %q came back as %q", host.Name, original, restored)
			}
		}
	}
}

func TestUninstallingLeavesNoFileThatInstallingMade(t *testing.T) {
	for _, host := range hook.Hosts() {
		emptyHome(t)
		change := must(host.Install(sample()))
		apply(t, change)
		if got := must(hook.ReadCredentials(change.CredentialsFile)); got.Secret != "sample-secret" || must(os.Stat(change.CredentialsFile)).Mode() != 0o600 {
			t.Errorf("%s: the credentials are %v", host.Name, got)
		}
		apply(t, must(host.Uninstall("")))
		for _, path := range []string{change.Path, change.CredentialsFile} {
			if _, err := os.Stat(path); err == nil {
				t.Errorf("%s is left", path)
			}
		}
	}
}

func TestWhatWasAddedMeanwhileOutlivesTheHook(t *testing.T) {
	emptyHome(t)
	var settings struct {
		Model       string                       `json:"model"`
		Hooks       map[string][]json.RawMessage `json:"hooks"`
		Permissions map[string][]string          `json:"permissions"`
	}
	if err := json.Unmarshal([]byte(apply(t, must(hook.ClaudeCode.Install(sample())))), &settings); err != nil {
		t.Fatal(err)
	}
	settings.Model, settings.Permissions["deny"] = "sample", append(settings.Permissions["deny"], "Read(.env)")
	settings.Hooks["PostToolUse"] = append([]json.RawMessage{[]byte(`{"hooks":[{"command":"format"}]}`)}, settings.Hooks["PostToolUse"]...)
	save(t, hook.ClaudeCode, string(must(json.Marshal(settings))))
	const want = `{"model":"sample","hooks":{"PostToolUse":[{"hooks":[{"command":"format"}]}]},"permissions":{"deny":["Read(.env)"]}}`
	if got := apply(t, must(hook.ClaudeCode.Uninstall(""))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSettingsThatCannotBeChangedSafelyAreLeftAlone(t *testing.T) {
	emptyHome(t)
	for _, text := range []string{`{"a":`, `[]`, `null`, `{"hooks":[]}`, `{"hooks":{"PreToolUse":{}}}`, `{"hooks":{},"hooks":{}}`, `{"permissions":{"deny":"all"}}`} {
		path := save(t, hook.ClaudeCode, text)
		if _, err := hook.ClaudeCode.Install(sample()); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", text, err)
		}
	}
	save(t, hook.ClaudeCode, "{}")
	change := must(hook.ClaudeCode.Install(sample()))
	path := save(t, hook.ClaudeCode, `{"newer":true}`)
	if change.Apply() == nil || string(must(os.ReadFile(path))) != `{"newer":true}` {
		t.Error("a file that changed after it was shown was overwritten")
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	link := filepath.Join(emptyHome(t), "settings.json")
	target := save(t, hook.Gemini, "{}")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	setup := sample()
	setup.Settings = link
	if installed := apply(t, must(hook.Gemini.Install(setup))); must(os.Readlink(link)) != target || !strings.Contains(installed, `"timeout": 630000`) {
		t.Error(installed)
	}
}

func TestAnInstalledCommandKeepsItsWordsAndBlocksIfItFails(t *testing.T) {
	setup, home := sample(), emptyHome(t)
	setup.Program, setup.User, setup.Protect = filepath.Join(home, "it's $here"), "a b;'c", nil
	var settings struct {
		Hooks struct{ PreToolUse []struct{ Command string } }
	}
	if err := json.Unmarshal([]byte(apply(t, must(hook.Cursor.Install(setup)))), &settings); err != nil {
		t.Fatal(err)
	}
	run := func() (string, int) {
		shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", settings.Hooks.PreToolUse[0].Command)
		out, _ := shell.Output()
		return string(out), shell.ProcessState.ExitCode()
	}
	if _, status := run(); status != hook.ExitBlock {
		t.Errorf("with no program, the status is %d", status)
	}
	if err := os.WriteFile(setup.Program, []byte("#!/bin/sh\necho \"$6\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if user, status := run(); user != setup.User+"\n" || status != 0 {
		t.Errorf("the program got %q, and the status is %d", user, status)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(`{` + others + `,/* c */"permissions":{"deny":["a" , ]}}`)
	f.Add(`{"hooks":{"PreToolUse":[1,{"hooks":2,"command":[]}]} , "x":1 }`)
	f.Fuzz(func(t *testing.T, text string) {
		emptyHome(t)
		save(t, hook.ClaudeCode, text)
		change, err := hook.ClaudeCode.Install(sample())
		if err != nil {
			return
		}
		installed, removed := apply(t, change), apply(t, must(hook.ClaudeCode.Uninstall("")))
		if json.Valid([]byte(text)) && (!json.Valid([]byte(installed)) || !json.Valid([]byte(removed))) || strings.Contains(removed, "--credentials") {
			t.Errorf("%q became %q, then %q", text, installed, removed)
		}
	})
}
