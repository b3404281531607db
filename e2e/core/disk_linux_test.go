package core

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/argseal/argseal/internal/testbed"
)

// A limit of one byte on the server's files fails its writes as a full disk does.
func TestAFullDiskIsAnOutageThatLosesNothing(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	limitFiles := func(size uint64) {
		if err := unix.Prlimit(bed.Nodes[0].PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	_, first := refund(1)
	_, second := refund(2)
	_, third := refund(3)
	pending, approved, token := bed.Ask(first), bed.Ask(second).Approve(), bed.Ask(nil).Approve().Token()
	pending.Prompt()

	limitFiles(1)
	for _, reply := range []*testbed.Reply{
		bed.Agent.Form("/bc-authorize", testbed.Request(third)), pending.Decide("approve"), approved.Poll(),
		bed.Redeem(token, testbed.RefundArgs), bed.Anyone().Get("/readyz"),
	} {
		equal(t, "Retry-After", reply.Want(503, "temporarily_unavailable").Header.Get("Retry-After"), "1")
	}
	bed.Anyone().Get("/healthz").Want(200, "")
	equal(t, "states", pending.Status()+" "+approved.Status(), "pending approved")

	limitFiles(unix.RLIM_INFINITY)
	testbed.Eventually(t, "service to resume", func() bool { return bed.Anyone().Get("/readyz").Status == 200 })
	pending.Approve().Token()
	approved.Token()
	bed.Redeem(token, testbed.RefundArgs).Want(200, "")
	bed.Nodes[0].Restart()
	bed.Redeem(token, testbed.RefundArgs).Want(409, "already_redeemed")
	bed.MustRun("audit", "verify")
}
