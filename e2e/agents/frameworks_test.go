//go:build interop

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// These run the scripts in e2e/interop/frameworks, with what
// scripts/interop.d/frameworks.sh installs.

func TestFrameworksInPython(t *testing.T) {
	for _, name := range []string{"livekit", "pipecat", "langgraph", "openai_agents", "authlib"} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			cmd := isolated(t, t.TempDir(), inRepository(t, ".tools/frameworks/bin/python"), "-m", "unittest", "test_"+name)
			cmd.Env = append(cmd.Env,
				"PYTHONPATH="+inRepository(t, "sdk/python")+string(os.PathListSeparator)+inRepository(t, "e2e/interop/frameworks"),
				"ISSUER="+s.Issuer, "LOGURU_LEVEL=WARNING",
				"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true", "HF_HUB_OFFLINE=1",
			)
			expect(t, s.run(cmd), 0, "\nOK")
		})
	}
}

func TestFrameworkOfVercel(t *testing.T) {
	s := newStage(t)
	// A project below the installed packages finds them, and TypeScript's, in its parents.
	project, err := os.MkdirTemp(inRepository(t, ".tools/frameworks"), "project")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(project)) })
	installTarball(t, project)
	copyInto(t, project, "e2e/interop/frameworks/ai.test.ts")
	compile := exec.CommandContext(t.Context(), "node", inRepository(t, "node_modules/typescript/bin/tsc"),
		"--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--types", "node", "ai.test.ts")
	compile.Dir = project
	expect(t, s.run(compile), 0, "")
	expect(t, s.run(isolated(t, project, "node", filepath.Join(project, "ai.test.js"))), 0, "fail 0")
}
