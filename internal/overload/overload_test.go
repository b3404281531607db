package overload

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAFullGateQueuesBrieflyThenShedsThenRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(Limits{Working: 1, Queued: 1, Patience: time.Second})
		_, leave, _ := gate.Enter(t.Context())
		queued := make(chan bool)
		enter := func() {
			_, _, ok := gate.Enter(t.Context())
			queued <- ok
		}
		go enter()
		synctest.Wait()
		began := time.Now()
		if _, _, ok := gate.Enter(t.Context()); ok || time.Since(began) > 0 {
			t.Errorf("past the queue: admitted=%v after %v", ok, time.Since(began))
		}
		if <-queued || time.Since(began) != time.Second {
			t.Errorf("the queued request was not shed after a second, but after %v", time.Since(began))
		}
		go enter()
		synctest.Wait()
		leave()
		if !<-queued {
			t.Error("a freed place went to nobody")
		}
	})
}

func TestParkedRequestsGiveUpTheirPlaceAndAreBounded(t *testing.T) {
	gate := NewGate(Limits{Working: 1, Parked: 1})
	first, leaveFirst, _ := gate.Enter(t.Context())
	for range 2 {
		if !Park(first) {
			t.Fatal("the first request could not park")
		}
	}
	second, _, ok := gate.Enter(t.Context())
	if !ok || Park(second) {
		t.Fatalf("admitted=%v; it should be admitted and find no room to park", ok)
	}
	leaveFirst()
	if _, _, ok := gate.Enter(t.Context()); ok || !Park(second) {
		t.Error("a parked request that leaves frees a parking place, and no other")
	}
}

func TestWaitingForABackEndHoldsNoPlaceAndIsBounded(t *testing.T) {
	outer, inner := NewGate(Limits{Working: 1}), NewGate(Limits{Working: 1})
	var hanging BackEnd
	var last func()
	for i := range maxWaiting + 1 {
		ctx, _, ok := outer.Enter(t.Context())
		if !ok {
			t.Fatalf("request %d found the outer place taken", i)
		}
		if ctx, _, ok = inner.Enter(ctx); !ok {
			t.Fatalf("request %d found the inner place taken", i)
		}
		done, err := hanging.Wait(ctx)
		if (err == nil) != (i < maxWaiting) {
			t.Fatalf("request %d: %v", i, err)
		}
		if err == nil {
			last = done
		}
	}
	last()
	if _, err := hanging.Wait(t.Context()); err != nil {
		t.Error(err)
	}
}
