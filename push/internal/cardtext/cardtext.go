// Package cardtext lays a card out as plain text, for chat messages and
// notifications. It does no I/O.
package cardtext

import (
	"strings"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// bar starts each line that goes on with a value, so that no value can pass
// itself off as a further field.
const bar = "│ "

// MaxPermit is the most bytes that [Permit] returns.
const MaxPermit = 800

// OneLine joins a text's lines. The card has already marked where they break.
func OneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

// Value returns a value with a bar before each of its lines, if it has several.
func Value(value string) string {
	if !strings.Contains(value, "\n") {
		return value
	}
	return bar + strings.ReplaceAll(value, "\n", "\n"+bar)
}

// Permit says what the message's permit covers, or is empty if there is none.
// Only the reminder of one that is already granted is ever cut short.
func Permit(m *push.Message) string {
	if len(m.Card.Permit) == 0 {
		return ""
	}
	return plaintext.Clip(permit(m.Words.Permit, m.Card.Permit), MaxPermit)
}

// PermitFits reports whether [Permit] would show these words whole.
func PermitFits(heading string, covers []string) bool {
	return len(permit(heading, covers)) <= MaxPermit
}

func permit(heading string, covers []string) string {
	return heading + ":\n" + strings.Join(covers, "\n")
}

// Title returns the card's title, on one short line.
func Title(m *push.Message) string {
	const longest = 120
	return plaintext.Clip(OneLine(m.Card.Title), longest)
}

// Pages returns the whole card, without its permit. If it cannot, it returns
// one page that says so, and whole is false.
func Pages(m *push.Message, size Size) (pages []string, whole bool) {
	if !m.Card.Partial {
		if pages = size.Paginate(text(m)); pages != nil {
			return pages, true
		}
	}
	return []string{Title(m) + "\n" + m.Words.More}, false
}

func text(m *push.Message) string {
	lines := []string{OneLine(m.Card.Title)}
	for _, warning := range m.Card.Warnings {
		lines = append(lines, "⚠ "+OneLine(warning))
	}
	for _, line := range m.Card.Lines {
		colon := ": "
		if strings.Contains(line.Value, "\n") {
			colon = ":\n"
		}
		lines = append(lines, OneLine(line.Label)+colon+Value(line.Value))
	}
	if m.Card.BindingMessage != "" {
		lines = append(lines, m.Words.Quote+" “"+OneLine(m.Card.BindingMessage)+"”")
	}
	return strings.Join(lines, "\n")
}
