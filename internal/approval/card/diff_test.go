package card_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/text/locale"
)

const editFields = "fields: {new: {label: Change, format: diff, against: old}}"

func edit(t testing.TB, before, after string) *card.Card {
	args, _ := json.Marshal(map[string]string{"old": before, "new": after})
	return render(t, editFields, string(args), card.Input{})
}

func numberedLines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("\tx%d = %d", i, i)
	}
	return lines
}

func TestCodeKeepsItsLinesAndShowsWhatIsHidden(t *testing.T) {
	c := render(t, "fields: {a: {format: code, language: sql}, n: {format: code}}", `{"a":" {x}\n\ty\u202e\r\n","b":"one\ntwo","n":5}`, card.Input{})
	equal(t, fmt.Sprintf("%s %s %q", c.Fields[0].Format, c.Fields[0].Language, c.Fields[0].CodeLines()), `code sql [" {x}" "\ty[U+202E][U+000D]" ""]`)
	equal(t, fmt.Sprintf("%q %s %d", c.Fields[1].Format, c.Fields[2].Format, len(c.Warnings)), `"" lines 1`)
}

func TestADiffShowsTheChangedWordAmongItsNeighbours(t *testing.T) {
	lines := numberedLines(20)
	before := strings.Join(lines, "\n")
	c := edit(t, before, strings.Replace(before, "x10 = 10", "x10 = eleven", 1))
	flatLines, _ := c.Lines(locale.Builtin().For("en"), 1)
	equal(t, strings.ReplaceAll(flatLines[0].Value, "↵\n", "|"), "Unchanged lines: 7|  \tx7 = 7|  \tx8 = 8|  \tx9 = 9|− \tx10 = 10|+ \tx10 = eleven|  \tx11 = 11|  \tx12 = 12|  \tx13 = 13|Unchanged lines: 6")
	added := c.Fields[0].Rows()[5]
	equal(t, fmt.Sprint(len(c.Fields), added.Number, added.Changed), "1 11 [{7 13}]")
}

func TestWithNothingToCompareBothTextsAreShownWhole(t *testing.T) {
	equal(t, flat(edit(t, "same", "same").Fields), "Change=same; old=same")
	equal(t, flat(render(t, editFields, `{"new":"a","old":5}`, card.Input{}).Fields), "Change=a; old=5")
	equal(t, flat(render(t, editFields, `{"new":5,"old":"a"}`, card.Input{}).Fields), "Change=5; old=a")
	equal(t, flat(render(t, editFields, `{"old":"a"}`, card.Input{}).Fields), "old=a")
}

// wantFaithful replays a diff on the old text, and returns how many lines it changes.
func wantFaithful(t *testing.T, f card.Field) (changed int) {
	t.Helper()
	rest, rebuilt := f.Items[0].CodeLines(), []string(nil)
	for _, row := range f.Rows() {
		switch row.Kind {
		case card.Skipped:
			rebuilt, rest = append(rebuilt, rest[:row.Number]...), rest[row.Number:]
		case card.Added:
			rebuilt = append(rebuilt, row.Text)
			changed++
		case card.Kept:
			rebuilt, rest = append(rebuilt, rest[0]), rest[1:]
			equal(t, row.Text, rebuilt[len(rebuilt)-1])
		case card.Removed:
			equal(t, row.Text, rest[0])
			rest = rest[1:]
			changed++
		}
	}
	if len(rest) > 0 || !slices.Equal(rebuilt, f.Items[1].CodeLines()) {
		t.Fatalf("the diff gives %.300q, not %.300q", rebuilt, f.Items[1].CodeLines())
	}
	return changed
}

func TestNoChangedLineIsLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		text := func() string {
			lines := make([]string, 1+random.IntN(400))
			for i := range lines {
				lines[i] = fmt.Sprint(random.IntN(6))
			}
			return strings.Join(lines, "\n")
		}
		wantFaithful(t, edit(t, text(), text()+"!").Fields[0])
	}
}

func TestManyScatteredChangesStayApart(t *testing.T) {
	lines := numberedLines(5000)
	before := strings.Join(lines, "\n")
	for i := 0; i < len(lines); i += 20 {
		lines[i] += " // new"
	}
	if changed := wantFaithful(t, edit(t, before, strings.Join(lines, "\n")).Fields[0]); changed != 2*250 {
		t.Errorf("%d lines show as changed", changed)
	}
}

func FuzzDiff(f *testing.F) {
	f.Add("a\nb↵\n", "")
	f.Add("", "a\u202e\n\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		if field := edit(t, before, after).Fields[0]; field.Format == card.FormatDiff {
			wantFaithful(t, field)
		}
	})
}

// BenchmarkHostileDiff compares two texts of the largest size that differ everywhere.
func BenchmarkHostileDiff(b *testing.B) {
	f := edit(b, strings.Repeat("a\na\nb\n", 14_000), strings.Repeat("a\nb\nb\n", 14_000)).Fields[0]
	for b.Loop() {
		f.Rows()
	}
}
