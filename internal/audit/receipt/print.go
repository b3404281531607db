package receipt

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"strings"
	"unicode/utf8"
)

//go:embed page.html
var page string

// Text returns the account for a terminal.
func (v *Verified) Text() string {
	const widestLabel = 24
	a := v.account()
	var text strings.Builder
	fmt.Fprintf(&text, "The receipt for approval %s is valid.\n\n%s\n", a.ID, strings.Join(a.Summary, "\n"))
	for _, s := range a.Sections {
		width := 0
		for _, r := range s.Rows {
			width = min(max(width, utf8.RuneCountInString(r.Label)), widestLabel)
		}
		fmt.Fprintf(&text, "\n%s\n", s.Title)
		for _, r := range s.Rows {
			fmt.Fprintf(&text, "  %-*s  %s\n", width, r.Label, strings.Join(r.Lines, "\n"+strings.Repeat(" ", width+4)))
		}
	}
	return text.String()
}

// Page returns the account as one HTML file for printing. It has no script and
// loads nothing.
func (v *Verified) Page() ([]byte, error) {
	layout, err := template.New("page").Parse(page)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, v.account())
	return html.Bytes(), err
}
