package teams

import (
	"slices"
	"strings"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/cardtext"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/exchange"
)

// A longer card is better read on its page. A row is a label, or a line of a value.
const (
	maxRows, maxCard = 80, 4000
	maxText          = 1000
	// maxEncoded is what the card's blocks may take of the 28 KB that Teams is sure to accept.
	maxEncoded = 20 << 10
	// maxRuns bounds each text that may be cut short, so that all of them fit in the rest.
	maxRuns = 40
)

// verbShow asks for the private link. Any other verb is the dispatcher's.
const verbShow driver.Verb = "show"

type attachment struct {
	ContentType string `json:"contentType"`
	Content     struct {
		Type    string   `json:"type"`
		Version string   `json:"version"`
		RTL     bool     `json:"rtl,omitzero"`
		Body    []block  `json:"body"`
		Actions []action `json:"actions,omitzero"`
	} `json:"content"`
}

type action struct {
	Type  string      `json:"type"`
	Title string      `json:"title"`
	URL   string      `json:"url,omitzero"`
	Verb  driver.Verb `json:"verb,omitzero"`
	Data  *buttonData `json:"data,omitzero"`
}

// buttonData comes back with a press.
type buttonData struct {
	Verb     driver.Verb       `json:"verb"`
	Delivery int               `json:"delivery"`
	Approval string            `json:"approval"`
	Digest   string            `json:"card"`
	Teams    map[string]string `json:"msteams,omitzero"`
}

func newCard(m *push.Message, body []block, actions ...action) attachment {
	a := attachment{ContentType: "application/vnd.microsoft.card.adaptive"}
	a.Content.Type = "AdaptiveCard"
	a.Content.Version = "1.5"
	a.Content.RTL = m.Words.Direction == "rtl"
	a.Content.Body, a.Content.Actions = body, actions
	return a
}

// wholeCard returns the blocks that show all of a card and its permit, or nil if they do not fit.
func wholeCard(m *push.Message) []block {
	card := &m.Card
	size, rows := 0, 0
	for _, line := range card.Lines {
		size += len(line.Label) + len(line.Value)
		rows += 2 + strings.Count(line.Value, "\n")
	}
	if card.Partial || rows > maxRows || size > maxCard || len(card.Title) > maxText ||
		len(warnings(card)) > 2*maxText {
		return nil
	}
	blocks := headBlocks(card, paragraph)
	for _, line := range card.Lines {
		blocks = append(blocks, paragraph(run{Text: line.Label, Subtle: true}))
		blocks = append(blocks, value(line.Value)...)
	}
	blocks = append(blocks, quoteBlocks(m, paragraph)...)
	if len(exchange.JSON(blocks))+len(exchange.JSON(lines(cardtext.Permit(m), ""))) > maxEncoded {
		return nil
	}
	return blocks
}

// OffersButtons implements [driver.Buttons].
func (c *channel) OffersButtons(m *push.Message) bool {
	return c.config.Buttons && m.Kind == push.Prompt && m.TapSuffices && wholeCard(m) != nil
}

// PrivateLinksApprove implements [driver.PrivateLinker].
func (c *channel) PrivateLinksApprove() bool { return c.config.Buttons }

func openLink(m *push.Message) action {
	return action{Type: "Action.OpenUrl", Title: m.Words.Open, URL: m.URL}
}

func (c *channel) card(m *push.Message) attachment {
	body := []block{shortParagraph(run{Text: m.Words.Subject})}
	if m.Kind == push.Notice {
		return newCard(m, append(body, shortParagraph(run{Text: m.Words.Body})))
	}
	whole := wholeCard(m)
	if whole != nil {
		body = append(body, whole...)
	} else {
		body = append(body, summary(m)...)
	}
	body = append(body, shortParagraph(run{Text: m.Words.Body}))
	data := func(verb driver.Verb) *buttonData {
		return &buttonData{Verb: verb, Approval: m.Approval, Digest: m.Card.Digest, Delivery: m.Delivery}
	}
	decide := func(verb driver.Verb, title string) action {
		return action{Type: "Action.Execute", Title: title, Verb: verb, Data: data(verb)}
	}
	var buttons, permit []action
	switch {
	case c.OffersButtons(m):
		buttons = append(buttons, decide(driver.Approve, m.Words.Approve), decide(driver.Deny, m.Words.Deny))
		permit = append(permit, decide(driver.Permit, m.Words.Grant))
	case m.MayDeny && c.config.Buttons:
		buttons = append(buttons, decide(driver.Deny, m.Words.Deny))
	case m.Kind == push.Closed:
		permit = append(permit, decide(driver.Revoke, m.Words.Revoke))
	case m.Kind == push.Prompt && !m.NeedsDevice && c.PrivateLinksApprove() && !c.config.LinkApproves:
		show := action{Type: "Action.Submit", Title: m.Words.Open, Data: data(verbShow)}
		show.Data.Teams = map[string]string{"type": "task/fetch"}
		return newCard(m, body, show)
	}
	if covers := cardtext.Permit(m); covers != "" && permit != nil {
		heading, covers, _ := strings.Cut(covers, "\n")
		body = append(body, paragraph(run{Text: heading, Weight: "Bolder"}))
		if whole != nil {
			body = append(body, lines(covers, "")...)
		} else {
			// This only reminds the person of a permit that they granted on the card's page.
			body = append(body, shortParagraph(run{Text: covers}))
		}
		buttons = append(buttons, permit...)
	}
	return newCard(m, body, append(buttons, openLink(m))...)
}

// summary stands in for a card that does not fit.
func summary(m *push.Message) []block {
	more := []block{paragraph(run{Text: m.Words.More})}
	return slices.Concat(headBlocks(&m.Card, shortParagraph), more, quoteBlocks(m, shortParagraph))
}

func warnings(card *push.Card) string { return "⚠ " + strings.Join(card.Warnings, " ⚠ ") }

func headBlocks(card *push.Card, draw func(run) block) []block {
	blocks := []block{draw(run{Text: card.Title, Weight: "Bolder"})}
	if len(card.Warnings) > 0 {
		blocks = append(blocks, draw(run{Text: warnings(card), Color: "Attention"}))
	}
	return blocks
}

func quoteBlocks(m *push.Message, draw func(run) block) []block {
	if m.Card.BindingMessage == "" {
		return nil
	}
	return []block{draw(run{Text: m.Words.Quote + " “" + m.Card.BindingMessage + "”", Subtle: true})}
}
