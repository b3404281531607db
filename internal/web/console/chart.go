package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/admin"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/audit"
)

// Charts are laid out in percentages, with no viewBox, so that they stretch
// to any width while their text keeps its size.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole int64) percent { return percent(100 * float64(part) / float64(max(whole, 1))) }

// series is one colour of the chart of outcomes.
type series struct {
	Name, Class string
	states      []approval.State
	Total       int64
}

// allSeries has every state in which a wait can end, from the bottom of a column up.
func allSeries() []series {
	return []series{
		{Name: "Approved", Class: "approved", states: []approval.State{approval.Approved}},
		{Name: "Denied", Class: "denied", states: []approval.State{approval.Denied}},
		{Name: "Abandoned", Class: "abandoned", states: []approval.State{approval.Abandoned}},
		{
			Name:   "Expired or undeliverable",
			Class:  "unseen",
			states: []approval.State{approval.Expired, approval.Undeliverable},
		},
		{
			Name:   "Other",
			Class:  "other",
			states: []approval.State{approval.Unverified, approval.Superseded, approval.Cancelled},
		},
	}
}

type columnChart struct {
	Series  []series
	Columns []column
	// Top is the count at the top of the axis, and Half that at its middle.
	Top, Half, Total int64
}

type column struct {
	Label string
	// Tick is the axis's label, which only some columns have.
	Tick             string
	X, Width, Middle percent
	Total            int64
	// Blocks has one for each series.
	Blocks []block
}

type block struct {
	Name, Class string
	Count       int64
	Y, Height   percent
}

func outcomes(a *admin.Activity) columnChart {
	chart := columnChart{Series: allSeries(), Columns: emptyColumns(a)}
	for _, period := range a.Stats.Periods {
		// An event can be newer than the moment at which the count began.
		c := &chart.Columns[min(int(period.Start.Sub(a.Since)/a.Period.Step), len(chart.Columns)-1)]
		for i, s := range chart.Series {
			for _, state := range s.states {
				count := period.Ended[state]
				c.Blocks[i].Count += count
				chart.Series[i].Total += count
				c.Total += count
				chart.Total += count
			}
		}
		chart.Top = max(chart.Top, c.Total)
	}
	chart.Top = roundUp(chart.Top)
	chart.Half = chart.Top / 2
	for _, c := range chart.Columns {
		y := percent(100)
		for i := range c.Blocks {
			b := &c.Blocks[i]
			b.Height = share(b.Count, chart.Top)
			y -= b.Height
			b.Y = y
		}
	}
	return chart
}

func emptyColumns(a *admin.Activity) []column {
	const ticks, filled = 4, 0.76
	steps, tickLayout := a.Period.Steps, "15:04"
	if a.Period.Step > time.Hour {
		tickLayout = "Jan 2"
	}
	slot := share(1, int64(steps))
	every := (steps + ticks - 1) / ticks
	columns := make([]column, steps)
	for i := range columns {
		start := a.Since.Add(time.Duration(i) * a.Period.Step).UTC()
		middle := slot * (percent(i) + 0.5)
		columns[i] = column{
			Label:  start.Format("Jan 2, 15:04"),
			X:      middle - slot*filled/2,
			Width:  slot * filled,
			Middle: middle,
		}
		if i%every == every/2-1 {
			columns[i].Tick = start.Format(tickLayout)
		}
		for _, s := range allSeries() {
			columns[i].Blocks = append(columns[i].Blocks, block{Name: s.Name, Class: s.Class})
		}
	}
	return columns
}

// roundUp returns a round number, whose half is whole, of at least n.
func roundUp(n int64) int64 {
	for unit := int64(1); ; unit *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10} {
			if step*unit >= n {
				return step * unit
			}
		}
	}
}

// bar is a row of a chart: a part, drawn over the whole that it belongs to.
type bar struct {
	Label, Value, Note string
	Part, Whole        percent
}

// mostBars bounds a chart's rows; the highest are kept.
const mostBars = 8

func toolName(row audit.Row) string { return cmp.Or(row.Tool, "No call (plain CIBA)") }

func countEnded(t audit.Tally) (total int64) {
	for _, count := range t.Ended {
		total += count
	}
	return total
}

// highest returns the rows for which by is not negative, highest first.
func highest(rows []audit.Row, by func(audit.Row) float64) []audit.Row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row audit.Row) bool { return by(row) < 0 })
	slices.SortStableFunc(rows, func(a, b audit.Row) int { return cmp.Compare(by(b), by(a)) })
	return rows[:min(len(rows), mostBars)]
}

func decisionTimes(tools []audit.Row) (bars []bar) {
	var f format
	rows := highest(tools, func(row audit.Row) float64 { return float64(row.P90MS - 1) })
	for _, row := range rows {
		bars = append(bars, bar{
			Label: toolName(row), Value: f.Span(row.MedianMS), Note: "90% within " + f.Span(row.P90MS),
			Part: share(row.MedianMS, rows[0].P90MS), Whole: share(row.P90MS, rows[0].P90MS),
		})
	}
	return bars
}

func abandonment(tools []audit.Row) (bars []bar) {
	var f format
	for _, row := range highest(tools, func(row audit.Row) float64 {
		if countEnded(row.Tally) == 0 {
			return -1
		}
		return row.Rates[approval.Abandoned]
	}) {
		left := row.Ended[approval.Abandoned]
		all := countEnded(row.Tally)
		bars = append(bars, bar{
			Label: toolName(row),
			Value: f.Percent(row.Rates[approval.Abandoned]),
			Note:  f.Count(left) + " of " + f.Count(all),
			Part:  share(left, all),
			Whole: 100,
		})
	}
	return bars
}
