//go:build unix

package redis

import (
	"syscall"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed/redistest"
	"github.com/argseal/argseal/store"
)

func TestNothingIsAcknowledgedWithoutEveryReplica(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ lose, restore func(*redistest.Server) }{
		"frozen": {func(s *redistest.Server) { s.Signal(syscall.SIGSTOP) }, func(s *redistest.Server) { s.Signal(syscall.SIGCONT) }},
		"dead":   {(*redistest.Server).Kill, (*redistest.Server).Start},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := redistest.Start(t)
			primary.AddReplica()
			replica := primary.AddReplica()
			d := open(t, Options{URL: primary.URL})
			must(t, add(t, d, "a"))

			c.lose(replica)
			time.Sleep(trustReplicasFor)
			wantError(t, add(t, d, "b"), "of 2 replicas")
			_, err := d.Replays().Once(t.Context(), "key", time.Hour)
			wantError(t, err, "of 2 replicas")

			c.restore(replica)
			awaitService(t, d)
			must(t, add(t, d, "c"))
			wantNote(t, d, "ac")
			first, err := d.Replays().Once(t.Context(), "key", time.Hour)
			must(t, err)
			equal(t, "the key is unspent", first, true)
		})
	}
}

func TestAWriteThatAReplicaMissedIsNeitherAcknowledgedNorLogged(t *testing.T) {
	t.Parallel()
	primary := redistest.Start(t)
	replica := primary.AddReplica()
	d := open(t, Options{URL: primary.URL})
	must(t, add(t, d, "a"))
	replica.Signal(syscall.SIGSTOP)
	// As if the replica had answered a moment ago.
	d.lanes[0].replicas.setCounted(time.Now().Add(time.Hour))
	wantError(t, add(t, d, "b"), "0 of 1 replicas confirmed")
	wantNote(t, d, "ab")
	_, err := d.Outbox().Read(t.Context(), store.Cursor{}, 10)
	wantError(t, err, "0 of 1 replicas")
}
