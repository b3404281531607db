package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// hook times whole runs of `argseal hook`, from the start of its process to the end.
func (b *bench) hook(ctx context.Context) error {
	return b.each(ctx, func(t *target) error {
		own, err := os.ReadFile(t.configFile)
		if err != nil {
			return err
		}
		text := strings.NewReplacer("[refund]", "[refund, Bash]", "\ntools:\n", "\ntools:\n  Bash: {tier: none}\n").Replace(string(own))
		if err := os.WriteFile(t.configFile, []byte(text), 0o600); err != nil {
			return err
		}
		if _, err := t.boot(ctx); err != nil {
			return err
		}
		for _, each := range []struct{ what, flags string }{
			{"a call of tier none", "--server " + t.url + " --user u1"}, {"the check of protected files", "--protect-only --protect /srv/sample"},
		} {
			took, err := repeat(ctx, 1, paced(10, b.duration), func(ctx context.Context, i int) error {
				cmd := exec.CommandContext(ctx, b.binary, strings.Fields("hook claude-code "+each.flags)...)
				cmd.Env = []string{"ARGSEAL_CLIENT_ID=agent", "ARGSEAL_CLIENT_SECRET=" + secret}
				cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/","tool_name":"Bash","tool_input":{"command":"ls %d"}}`, i))
				if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
					return fmt.Errorf("the hook had an opinion: %s", out)
				}
				return nil
			})
			if err != nil {
				return err
			}
			fmt.Printf("  %-28s %v (median), %v (p99)\n", each.what, took.percentile(50), took.percentile(99))
		}
		return nil
	}, embedded)
}
