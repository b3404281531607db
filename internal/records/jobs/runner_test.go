package jobs

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argseal/argseal/store"
)

// leases is the least that a store's jobs can be: when each may next be claimed.
type leases struct {
	sync.Mutex
	free map[store.Job]time.Time
	runs map[string]int
}

func (l *leases) Claim(_ context.Context, want map[string]int, lease time.Duration) (claimed []store.Job, _ error) {
	l.Lock()
	defer l.Unlock()
	taken := map[string]int{}
	for job, free := range l.free {
		if taken[job.Queue] < want[job.Queue] && !time.Now().Before(free) {
			taken[job.Queue]++
			l.free[job], claimed = time.Now().Add(lease), append(claimed, job)
		}
	}
	return claimed, nil
}

func (l *leases) Extend(_ context.Context, jobs []store.Job, lease time.Duration) error {
	l.Lock()
	defer l.Unlock()
	for _, job := range jobs {
		if _, there := l.free[job]; there {
			l.free[job] = time.Now().Add(lease)
		}
	}
	return nil
}

func TestAHangingQueueKeepsItsBoundAndItsLeasesAndDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &leases{free: map[store.Job]time.Time{{Queue: "panics"}: {}}, runs: map[string]int{}}
		for i := range 100 {
			l.free[store.Job{Queue: "quick", Subject: strconv.Itoa(i)}] = time.Time{}
		}
		for i := range 3 {
			l.free[store.Job{Queue: "hangs", Subject: strconv.Itoa(i)}] = time.Time{}
		}
		handle := func(ctx context.Context, job store.Job) error {
			l.Lock()
			l.runs[job.Queue]++
			if job.Queue == "quick" {
				delete(l.free, job)
			}
			l.Unlock()
			switch job.Queue {
			case "hangs":
				<-ctx.Done()
			case "panics":
				panic("in a vendor's SDK")
			}
			return nil
		}
		runs := func(queue string) int {
			synctest.Wait()
			l.Lock()
			defer l.Unlock()
			return l.runs[queue]
		}
		start := func() {
			r := NewRunner(l, slog.New(slog.DiscardHandler))
			for _, queue := range []string{"quick", "hangs", "panics"} {
				r.Handle(queue, 2, handle)
			}
			go r.Run(t.Context())
		}
		t.Cleanup(func() { time.Sleep(2 * drainFor) })

		start()
		time.Sleep(pollEvery / 2)
		if got := runs("quick"); got != 100 {
			t.Errorf("%d quick jobs ran without waiting for a poll", got)
		}
		time.Sleep(3 * Lease)
		if runs("hangs") != 2 || runs("panics") < 2 {
			t.Errorf("%d hanging jobs started, want 2; the job that panics ran %d times, want it retried", runs("hangs"), runs("panics"))
		}
		start()
		time.Sleep(3 * Lease)
		if got := runs("hangs"); got != 3 {
			t.Errorf("with a second node, hanging jobs started %d times; it should take only the one that was free", got)
		}
	})
}
