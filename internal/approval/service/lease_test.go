package service_test

import (
	"errors"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval/service"
)

func TestALeaseHasOneHolderUntilItIsReleasedOrRunsOut(t *testing.T) {
	r := newRig(t, "")
	const lease service.Lease = "sample"
	takes := func(holder string, want error) {
		t.Helper()
		if _, err := lease.Take(r.ctx, r.Service, holder, time.Minute); !errors.Is(err, want) {
			t.Fatalf("%s got %v, want %v", holder, err, want)
		}
	}
	takes("first", nil)
	lease.Release(r.ctx, r.Service, "second", time.Minute)
	takes("second", service.ErrLeased)

	r.pass(40 * time.Second)
	takes("first", nil)
	r.pass(40 * time.Second)
	takes("second", service.ErrLeased)

	r.pass(21 * time.Second)
	takes("second", nil)
	lease.Release(r.ctx, r.Service, "second", time.Minute)
	takes("first", nil)
}
