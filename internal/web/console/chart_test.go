package console

import (
	"testing"
	"time"

	"github.com/argseal/argseal/internal/admin"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/audit"
)

func TestColumnsStackEveryEndingWithinTheAxis(t *testing.T) {
	since := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	every := map[approval.State]int64{}
	for _, state := range (search[bool]{}).States() {
		if state.Follows(approval.Pending) {
			every[state] = 3
		}
	}
	chart := outcomes(&admin.Activity{Since: since, Period: admin.Period{Step: time.Hour, Steps: 24}, Stats: &audit.Stats{Periods: []audit.Period{
		{Start: since.Add(2 * time.Hour), Ended: every},
		{Start: since.Add(24 * time.Hour), Ended: map[approval.State]int64{approval.Denied: 10}},
	}}})
	if chart.Columns[2].Total != 24 || chart.Total != 34 || chart.Top != 40 {
		t.Fatalf("the column has %d of %d under an axis of %d; want 24, 34 and 40", chart.Columns[2].Total, chart.Total, chart.Top)
	}
	if top := chart.Columns[2].Blocks[4].Y; top != 40 {
		t.Errorf("the column reaches %v from the top, want 40%%", top)
	}
	if late := chart.Columns[23].Blocks[1]; late.Height != 25 || late.Y != 75 {
		t.Errorf("a step that began during the count is drawn as %+v", late)
	}
}

func TestFiguresAreWrittenForReading(t *testing.T) {
	var f format
	for _, pair := range [][2]string{
		{f.Count(999), "999"}, {f.Count(1234567), "1,234,567"}, {f.Percent(0), "0%"}, {f.Percent(0.001), "<1%"},
		{f.Percent(0.999), ">99%"}, {f.Percent(1), "100%"}, {f.Span(850), "850 ms"}, {f.Span(90_000), "1.5 min"},
		{f.Sentence("a\u202eb"), "A[U+202E]b."}, {f.Sentence("channels.sms is off."), "channels.sms is off."},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
