// Package simulation runs the whole server in process, on a clock of its own,
// through random histories. After each step it holds the server to a small model
// that is written from the user docs. docs/simulation.md says how to run it and
// how to add a step.
//
// Only server_test.go and jobs_test.go import the server's code.
package simulation

import (
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	histories = flag.Uint64("histories", 150, "how many histories to run, each with the next seed")
	length    = flag.Int("steps", 40, "how many steps a history has, after those that give people their devices")
	storeName = flag.String("store", "sqlite", "the store to run on: sqlite, redis or postgres")
	shrinks   = flag.Int("shrinks", 300, "how many replays may be spent on shortening a history that failed")
	keepGoing = flag.Bool("keep-going", false, "run every history, and report the first failure of each rule")
)

func TestSimulation(t *testing.T) {
	stores := newStores(t, *storeName)
	var (
		next    atomic.Uint64
		stopped atomic.Bool
		mu      sync.Mutex
		broken  = map[rule]int{}
		tally   = map[string]int{}
	)
	work := func(t *testing.T) {
		t.Parallel()
		for n := next.Add(1); n <= *histories && !stopped.Load(); n = next.Add(1) {
			seed := *firstSeed + n - 1
			result := play(t, stores, seed, drawSteps(seed))

			mu.Lock()
			tally["histories"]++
			for name, count := range result.tally {
				tally[name] += count
			}
			isFirst := false
			if result.failure != nil {
				broken[result.failure.rule]++
				isFirst = broken[result.failure.rule] == 1 && !stopped.Swap(!*keepGoing)
			}
			mu.Unlock()

			if isFirst {
				t.Error(shrink(t, stores, seed, result).report(seed))
			}
		}
	}
	t.Run("workers", func(t *testing.T) {
		for i := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(i), work)
		}
	})

	for _, name := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%8d %s", tally[name], name)
	}
	for rule, count := range broken {
		t.Logf("%8d broke %q", count, rule)
	}
	// A simulation that never gets anywhere would pass too.
	if !t.Failed() && *histories >= 100 && *length >= 40 {
		for _, name := range mustHappen {
			if tally[name] == 0 {
				t.Errorf("no history had this: %s", name)
			}
		}
	}
}

// mustHappen lists what a run of the default size has to come across.
var mustHappen = []string{
	"redeemed after one vote", "redeemed after several votes", "redeemed under a permit",
	"voted by link", "voted by passkey", "voted by app", "voted by phone", "voted as a deputy",
	"took a vote back", "lost a vote", "was put out by failed checks", "joined a repeat", "waited for a turn",
	"was halted", "voted by changing", "voted by batch", "got buttons back",
	"ended as denied", "ended as cancelled", "ended as superseded", "ended as expired",
	"ended as lapsed", "ended as unverified", "ended as undeliverable",
}

// A source gives a history its next step, or nil at the end.
type source func(*history) *step

// drawSteps draws each step from what the model holds by then, so that most steps do something.
func drawSteps(seed uint64) source {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 2))}
	var opening []*step
	drawn := 0
	return func(h *history) *step {
		if d.weights == nil {
			d.weigh()
			opening = append(drawDevices(h, d), drawEarlyAbsences(h, d)...)
		}
		if len(opening) > 0 {
			first := opening[0]
			opening = opening[1:]
			return first
		}
		if drawn == *length {
			return nil
		}
		drawn++
		return d.step(h)
	}
}

func replay(steps []*step) source {
	return func(*history) *step {
		if len(steps) == 0 {
			return nil
		}
		first := steps[0]
		steps = steps[1:]
		return first
	}
}

// shrink leaves out ever smaller runs of steps, for as long as the same rule still breaks.
func shrink(t *testing.T, stores *stores, seed uint64, failed *result) *result {
	budget := *shrinks
	for size := max(1, len(failed.steps)/2); budget > 0; {
		before := len(failed.steps)
		for end := before; end > 0 && budget > 0; end -= size {
			end = min(end, len(failed.steps))
			shorter := slices.Concat(failed.steps[:max(0, end-size)], failed.steps[end:])
			budget--
			tried := play(t, stores, seed, replay(shorter))
			if tried.failure != nil && tried.failure.rule == failed.failure.rule {
				failed = tried
			}
		}
		if size == 1 && len(failed.steps) == before {
			break
		}
		size = max(1, size/2)
	}
	return failed
}

func (r *result) report(seed uint64) string {
	return fmt.Sprintf("seed %d breaks the rule %q: %s\n\n%s\n%s\n\nTo run it again: %s",
		seed, r.failure.rule, r.failure.detail, drawWorld(seed).describe(), strings.Join(r.lines, "\n"),
		fmt.Sprintf("go test ./e2e/simulation -run Simulation -seed %d -histories 1 -steps %d -store %s",
			seed, *length, *storeName))
}

func TestTheModelSharesNoCodeWithTheServer(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no source: %v", err)
	}
	for _, name := range files {
		if name == "server_test.go" || name == "jobs_test.go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range file.Imports {
			path := imported.Path.Value
			if strings.Contains(path, "/argseal/") && !strings.Contains(path, "/internal/testbed") {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}
