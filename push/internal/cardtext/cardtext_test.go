package cardtext

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/pushtest"
)

var small = Size{Rows: 4, Columns: 20, Pages: 30}

func TestAValueCannotPassForAField(t *testing.T) {
	m := pushtest.Prompt("")
	m.Card.Lines = []push.Line{{Label: "note", Value: "first\nAmount: $1"}}
	pages, whole := Pages(m, Size{Rows: 100, Columns: 40, Pages: 1})
	if !whole || !strings.Contains(pages[0], "\nnote:\n│ first\n│ Amount: $1\n") {
		t.Errorf("got %q", pages)
	}
}

func TestACardThatDoesNotFitSaysSoAndShowsNoValue(t *testing.T) {
	long, partial := pushtest.Prompt(""), pushtest.Prompt("")
	long.Card.Lines[0].Value, partial.Card.Partial = strings.Repeat("x", 1<<20), true
	for _, m := range []*push.Message{long, partial} {
		if pages, whole := Pages(m, small); whole || len(pages) != 1 || pages[0] != m.Card.Title+"\n"+m.Words.More {
			t.Errorf("got %.200q, %v", pages, whole)
		}
	}
}

func TestALineThatIsCutStaysIsolated(t *testing.T) {
	pages := small.Paginate("ط: \u2068" + strings.Repeat("112-4455 ", 12) + "\u2069")
	if len(pages) != 2 || !strings.HasPrefix(pages[1], bar+"\u2068") {
		t.Errorf("got %+q", pages)
	}
}

// Every character of a value is on some page, in order, and no page is too long.
func FuzzPages(f *testing.F) {
	for _, value := range []string{"", "a\n\nb", strings.Repeat("word ", 90), strings.Repeat("界", 150), strings.Repeat("x\n", 40), strings.Repeat("x", 73)} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		m := &push.Message{Card: push.Card{Title: "T", Lines: []push.Line{{Label: "v", Value: value}}}}
		pages, whole := Pages(m, small)
		if !whole {
			if len(value) < 50 {
				t.Fatal("a short value does not fit")
			}
			return
		}
		bare := strings.NewReplacer("│", "", "\u2066", "", "\u2067", "", "\u2068", "", " ", "", "\n", "").Replace
		if got := bare(strings.Join(pages, "")); got != "Tv:"+bare(value) {
			t.Errorf("the pages are %q", pages)
		}
		for _, page := range pages {
			rows := 0
			for line := range strings.SplitSeq(page, "\n") {
				rows += utf8.RuneCountInString(line)/small.Columns + 1
			}
			if rows > small.Rows || page == "" {
				t.Errorf("%d rows: %q", rows, page)
			}
		}
	})
}
