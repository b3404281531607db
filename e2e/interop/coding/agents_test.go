//go:build interop

package coding_test

import (
	"fmt"

	"github.com/argseal/argseal/internal/agent/hook"
)

// agent says how to run one coding agent offline, and how its model calls tools.
type agent struct {
	host *hook.Host
	// program is a pattern under node_modules. MODEL in files and env stands for the model's URL.
	program            string
	args, env, install []string
	files              map[string]string
	shell, read        func(string) call
	// edit replaces "one" with "two" in notes.txt, whose path it is given.
	edit func(path string) call
	// succeeded and failed are the outcomes that its commands get.
	succeeded, failed string
}

func tool(name, format string) func(string) call {
	return func(value string) call { return call{name, fmt.Sprintf(format, quote(value))} }
}

func agents() []agent {
	return []agent{{
		host: hook.ClaudeCode, program: "@anthropic-ai/claude-code-*/claude", args: []string{"--permission-mode", "default", "-p", "Go on."},
		env:   []string{"ANTHROPIC_BASE_URL=MODEL", "ANTHROPIC_API_KEY=sample", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1"},
		shell: tool("Bash", `{"command":%s}`), read: tool("Read", `{"file_path":%s}`),
		edit:      tool("Edit", `{"file_path":%s,"old_string":"one","new_string":"two"}`),
		succeeded: "succeeded", failed: "failed",
	}, {
		// Without a terminal, Codex raises a permission question only if it has a reviewer to put it to.
		host: hook.Codex, program: "@openai/codex-*/vendor/*/bin/codex",
		args: []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", "read-only", "Go on."},
		files: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "sample"
approval_policy = "on-request"
approvals_reviewer = "auto_review"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
model_providers.sample = {name = "sample", base_url = "MODEL/v1"}
`},
		shell: tool("exec_command", `{"cmd":%s,"sandbox_permissions":"require_escalated","justification":"It writes a file."}`),
		read:  func(path string) call { return tool("exec_command", `{"cmd":%s}`)("cat " + path) },
		edit: func(string) call {
			return call{"apply_patch", "*** Begin Patch\n*** Update File: notes.txt\n@@\n-one\n+two\n*** End Patch\n"}
		},
		succeeded: "", failed: "",
	}, {
		host: hook.Gemini, program: ".bin/gemini", args: []string{"--approval-mode", "yolo", "--model", "gemini-2.5-pro", "-p", "Go on."},
		env: []string{"GOOGLE_GEMINI_BASE_URL=MODEL", "GEMINI_API_KEY=sample", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
		files: map[string]string{".gemini/settings.json": `{
  // Nothing leaves this machine.
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}`},
		shell: tool("run_shell_command", `{"command":%s}`), read: tool("read_file", `{"file_path":%s}`),
		edit:      tool("replace", `{"file_path":%s,"old_string":"one","new_string":"two","instruction":"Count on."}`),
		succeeded: "succeeded", failed: "failed",
	}}
}
