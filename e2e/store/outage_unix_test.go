//go:build unix

package store_test

import (
	"sync"
	"syscall"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/redistest"
)

func TestAnOutageIsAnsweredWith503AndEndsByItself(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ lose, restore func(*redistest.Server) }{
		"frozen": {func(s *redistest.Server) { s.Signal(syscall.SIGSTOP) }, func(s *redistest.Server) { s.Signal(syscall.SIGCONT) }},
		"down":   {(*redistest.Server).Kill, (*redistest.Server).Start},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := startNodes(t, 1, "token_ttl: 1h")
			pending, approved := bed.Ask(askFor(1)), bed.Ask(askFor(2)).Approve()
			prompt, token := pending.Prompt(), bed.Ask(nil).Approve().Token()

			c.lose(bed.Redis)
			// A write that is on its way when Redis freezes has an unknown outcome. Those below come after.
			wantUnavailable(t, "/readyz", bed.Anyone().Get("/readyz"))
			var sent sync.WaitGroup
			for route, send := range map[string]func() *testbed.Reply{
				"ask": func() *testbed.Reply { return bed.Agent.Form("/bc-authorize", testbed.Request(askFor(3))) },
				"gate": func() *testbed.Reply {
					return bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"get_order","args":{}}`)
				},
				"card":    func() *testbed.Reply { return bed.Anyone().Get(prompt.URL) },
				"approve": func() *testbed.Reply { return bed.Anyone().Decide(prompt, "approve") },
				"poll":    approved.Poll,
				"redeem":  func() *testbed.Reply { return bed.Redeem(token, testbed.RefundArgs) },
				"status":  func() *testbed.Reply { return bed.Agent.Get("/approvals/" + pending.ID) },
				"list":    func() *testbed.Reply { return bed.Agent.Get("/approvals?login_hint=u1") },
				"cancel":  func() *testbed.Reply { return bed.Agent.Send("DELETE", "/approvals/"+pending.ID, "", "") },
			} {
				sent.Go(func() { wantUnavailable(t, route, send()) })
			}
			sent.Wait()
			bed.Anyone().Get("/healthz").Want(200, "")

			c.restore(bed.Redis)
			testbed.Eventually(t, "service to resume", func() bool { return bed.Anyone().Get("/readyz").Status == 200 })
			pending.Poll().Want(400, "authorization_pending")
			bed.Redeem(token, testbed.RefundArgs).Want(200, "")
			approved.Token()
			pending.Approve().Token()
			bed.Ask(askFor(4)).Approve()
		})
	}
}

func wantUnavailable(t *testing.T, route string, reply *testbed.Reply) {
	t.Helper()
	if reply.Status != 503 || reply.Header.Get("Retry-After") == "" {
		t.Errorf("%s: got %d with Retry-After %q: %s", route, reply.Status, reply.Header.Get("Retry-After"), reply.Body)
	}
}
