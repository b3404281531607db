// Package progress shows how far a long command has come: as a bar on a
// terminal, and as occasional lines anywhere else. A quick command shows nothing.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	barEvery  = 200 * time.Millisecond
	lineEvery = 2 * time.Second
	barWidth  = 30
)

// Bar follows one stage of work. A nil Bar shows nothing. It is not safe for
// concurrent use.
type Bar struct {
	out      io.Writer
	label    string
	total    int64
	done     int64
	terminal bool
	shown    bool
	now      func() time.Time
	last     time.Time
}

// Start begins a stage of total units, or of an unknown number if total is 0.
// out is usually standard error; if it is nil, so is the Bar.
func Start(out io.Writer, label string, total int64) *Bar {
	if out == nil {
		return nil
	}
	file, isFile := out.(*os.File)
	return &Bar{
		out: out, label: label, total: total, now: time.Now, last: time.Now(),
		terminal: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb",
	}
}

// Add counts more units as done.
func (b *Bar) Add(units int64) {
	if b != nil {
		b.Set(b.done + units)
	}
}

// Set says how many units are done in all.
func (b *Bar) Set(done int64) {
	if b == nil {
		return
	}
	b.done = done
	every := lineEvery
	if b.terminal {
		every = barEvery
	}
	if now := b.now(); now.Sub(b.last) >= every {
		b.last = now
		b.draw()
	}
}

// Finish shows where the stage ended, and frees the line for other output.
func (b *Bar) Finish() {
	if b == nil || !b.shown {
		return
	}
	b.draw()
	if b.terminal {
		fmt.Fprintln(b.out)
	}
	b.shown = false
}

func (b *Bar) draw() {
	b.shown = true
	text := fmt.Sprintf("%s: %d", b.label, b.done)
	if b.total > 0 {
		percent := int(min(max(b.done, 0), b.total) * 100 / b.total)
		text = fmt.Sprintf("%s: %d%%", b.label, percent)
		if filled := percent * barWidth / 100; b.terminal {
			text = fmt.Sprintf("%s [%-*s] %3d%%", b.label, barWidth, strings.Repeat("#", filled), percent)
		}
	}
	if b.terminal {
		fmt.Fprint(b.out, "\r"+text)
	} else {
		fmt.Fprintln(b.out, text)
	}
}

// Reader returns r with each byte that is read counted as a unit.
func (b *Bar) Reader(r io.Reader) io.Reader { return countingReader{r, b} }

type countingReader struct {
	io.Reader
	bar *Bar
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bar.Add(int64(n))
	return n, err
}
