package overload

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is the least that the heap may grow between two collections.
	headroom = 64 << 20
	// leastPercent is how far a large heap, as of many held polls, may grow.
	leastPercent = 33
	// smallestHeap is what the runtime takes any smaller heap for.
	smallestHeap = 4 << 20
)

// PaceCollector spaces out the garbage collections of this process. A server's
// live heap is small, so by default a busy one would collect many times a
// second, and a large one would double. GOGC, if set, is left in charge.
func PaceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// What was needed only to start is given back first.
	debug.FreeOSMemory()
	repace(nil)
}

// repace runs again after each collection.
func repace(*[64]byte) {
	scanned := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(scanned)
	debug.SetGCPercent(percentFor(scanned[0].Value.Uint64() + scanned[1].Value.Uint64()))
	runtime.SetFinalizer(new([64]byte), repace)
}

func percentFor(live uint64) int { return int(max(leastPercent, 100*headroom/max(live, smallestHeap))) }
