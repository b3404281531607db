package redis

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argseal/argseal/internal/testbed/redistest"
	"github.com/argseal/argseal/store"
)

// committedAt returns the time by which a change was judged, and Redis's just after.
func committedAt(t *testing.T, d *db, deadline time.Time) (at, redis time.Time) {
	must(t, change(t, d, func(tx store.Tx) error {
		if at = tx.Now(); at.Before(deadline) {
			tx.Before(deadline)
		}
		return nil
	}))
	return at, d.client.Time(t.Context()).Val()
}

// In a bubble the wall clock says the year 2000. The bubble has a process of its
// own, since the client's pools must not pass timers in or out of it.
func TestANodesWallClockPlaysNoPart(t *testing.T) {
	t.Parallel()
	const variable = "ARGSEAL_TEST_REDIS_URL"
	if url := os.Getenv(variable); url != "" {
		synctest.Test(t, func(t *testing.T) {
			at, redis := committedAt(t, open(t, Options{URL: url}), time.Time{})
			equal(t, "the node's year", time.Now().UTC().Year(), 2000)
			equal(t, "judged by Redis's clock", redis.Sub(at).Abs() < time.Minute, true)
		})
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=1m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+redistest.Start(t).URL)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestANodeThatHasDriftedRevivesAndStretchesNothing(t *testing.T) {
	t.Parallel()
	d := open(t, Options{URL: redistest.Start(t).URL})
	for _, drift := range []time.Duration{-time.Hour, -time.Second, time.Hour} {
		passed := d.client.Time(t.Context()).Val()
		d.lanes[0].clock.Set(d.lanes[0].clock.Now().Add(drift).UnixMicro())
		at, redis := committedAt(t, d, passed)
		if at.Before(passed) || at.After(redis.Add(clockSlack)) {
			t.Errorf("with a drift of %v, a change between %v and %v was judged at %v", drift, passed, redis, at)
		}
	}
}

func TestTheSweepUnlistsOnlyWhatIsPastItsRetention(t *testing.T) {
	t.Parallel()
	var hours atomic.Int64
	start := time.Now()
	d := open(t, Options{URL: redistest.Start(t).URL, Clock: func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) }})
	must(t, change(t, d, func(tx store.Tx) error {
		for i := range 1200 {
			tx.PutApproval(user, fmt.Sprint("finished", i), []byte("request"), []byte("x"), start.Add(time.Hour))
		}
		tx.PutApproval(user, "later", []byte("request"), []byte("x"), start.Add(3*time.Hour))
		tx.PutApproval(user, "open", []byte("request"), []byte("x"), time.Time{})
		return nil
	}))
	hours.Store(2)
	must(t, d.sweep(t.Context()))
	ids, err := d.Recent(t.Context(), user, "", 10)
	must(t, err)
	equal(t, "listed", strings.Join(ids, " "), "open later")
	equal(t, "still to leave", d.client.ZCard(t.Context(), d.key(store.ShardOf(user), leavingKey)).Val(), 1)
}
