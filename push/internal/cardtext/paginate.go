package cardtext

import "strings"

// Size is what one page holds.
type Size struct {
	// A page has Rows rows, and a line takes a further row for each Columns of its width.
	Rows, Columns int
	// Pages is the most that a text may take.
	Pages int
}

// Paginate splits a text into pages, or returns nil if it takes too many. A line
// is cut only if no page could hold it.
func (s Size) Paginate(text string) (pages []string) {
	var page []string
	left := s.Rows
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		part, rest, rows := s.fit(lines[0], left)
		if rest == "" && rows <= left {
			page, left, lines = append(page, part), left-rows, lines[1:]
			continue
		}
		if _, over, _ := s.fit(lines[0], s.Rows); over != "" && len(part) > len(bar) {
			page, lines[0] = append(page, part), bar+openIsolates(part)+rest
		}
		if pages, page, left = append(pages, strings.Join(page, "\n")), nil, s.Rows; len(pages) == s.Pages {
			return nil
		}
	}
	return append(pages, strings.Join(page, "\n"))
}

// fit splits a line after as much as goes into that many rows, and returns the
// rows that this part takes. Beyond the alphabets, a character counts as two
// columns: it may be drawn that wide, or take two units of UTF-16.
func (s Size) fit(line string, rows int) (part, rest string, taken int) {
	const firstWide = 0x1100
	width := 0
	for i, r := range line {
		if width++; r >= firstWide {
			width++
		}
		if width/s.Columns+1 > rows {
			return line[:i], line[i:], rows
		}
	}
	return line, "", width/s.Columns + 1
}

// openIsolates returns the Unicode isolates that text leaves open. The rest of
// a line that was cut opens them again, and so keeps its direction.
func openIsolates(text string) string {
	const first, last, end = '\u2066', '\u2068', '\u2069'
	var open []rune
	for _, r := range text {
		if first <= r && r <= last {
			open = append(open, r)
		} else if r == end && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	return string(open)
}
