package progress

import (
	"strings"
	"testing"
	"time"
)

func TestShowsProgressOnlyOfSlowWork(t *testing.T) {
	for name, c := range map[string]struct {
		terminal bool
		total    int64
		step     time.Duration
		want     string
	}{
		"quick":         {false, 4, time.Millisecond, ""},
		"lines":         {false, 4, time.Second, "work: 50%\nwork: 75%\n"},
		"unknown total": {false, 0, time.Second, "work: 2\nwork: 3\n"},
		"bar": {true, 4, 100 * time.Millisecond,
			"\rwork [###############               ]  50%\rwork [######################        ]  75%\n"},
	} {
		var out strings.Builder
		bar := Start(&out, "work", c.total)
		clock := bar.last
		bar.terminal, bar.now = c.terminal, func() time.Time { return clock }
		for range 3 {
			clock = clock.Add(c.step)
			bar.Add(1)
		}
		bar.Finish()
		if out.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
		}
	}
}
