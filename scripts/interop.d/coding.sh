# Claude Code, Codex and Gemini CLI run with the hook installed, against a scripted model on loopback.
agents="$PWD/.tools/coding-agents-1"
if [ ! -e "$agents/installed" ]; then
  npm install --prefix "$agents" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
  touch "$agents/installed"
fi
ARGSEAL_CODING_AGENTS="$agents/node_modules" go test -tags interop -count=1 -v ./e2e/interop/coding
