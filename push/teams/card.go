package teams

import (
	"strings"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/cardtext"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// A longer card is better read on its page. These also keep a message well
// within the 28 KB that Teams is sure to take. A row is a label, or a line of a value.
const (
	maxRows, maxCard = 80, 4000
	maxText          = 1000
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

// block is a RichTextBlock. Unlike a TextBlock, it is never read as Markdown, and never clipped.
type block struct {
	Type    string `json:"type"`
	Spacing string `json:"spacing,omitzero"`
	Inlines []run  `json:"inlines"`
}

type run struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitzero"`
	Color  string `json:"color,omitzero"`
	Font   string `json:"fontType,omitzero"`
	Subtle bool   `json:"isSubtle,omitzero"`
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
	a.Content.Type, a.Content.Version, a.Content.RTL = "AdaptiveCard", "1.5", m.Words.Direction == "rtl"
	a.Content.Body, a.Content.Actions = body, actions
	return a
}

// cardFunctions keeps Adaptive Cards from drawing {{DATE(…)}} or {{TIME(…)}} in a value as a date.
var cardFunctions = strings.NewReplacer("{{DATE", "{\u200b{DATE", "{{TIME", "{\u200b{TIME", "\n", " ")

func paragraph(r run) block {
	r.Type, r.Text = "TextRun", cardFunctions.Replace(r.Text)
	return block{Type: "RichTextBlock", Inlines: []run{r}}
}

// lines returns a paragraph for each line of a text, with no space between them.
func lines(text, font string) (blocks []block) {
	for line := range strings.SplitSeq(text, "\n") {
		b := paragraph(run{Text: line, Font: font})
		b.Spacing = "None"
		blocks = append(blocks, b)
	}
	return blocks
}

// value keeps the lines and indentation of a value that has several lines.
// Teams would draw a run of ordinary spaces as one.
func value(text string) []block {
	if !strings.Contains(text, "\n") {
		return lines(text, "")
	}
	return lines(strings.ReplaceAll(cardtext.Value(text), "  ", " \u00a0"), "Monospace")
}

func fits(card *push.Card) bool {
	size, rows := 0, 0
	for _, line := range card.Lines {
		size, rows = size+len(line.Label)+len(line.Value), rows+2+strings.Count(line.Value, "\n")
	}
	return !card.Partial && rows <= maxRows && size <= maxCard && len(card.Title) <= maxText && len(strings.Join(card.Warnings, " ")) <= maxText
}

// OffersButtons implements [driver.Buttons].
func (c *channel) OffersButtons(m *push.Message) bool {
	return c.config.Buttons && m.Kind == push.Prompt && m.TapSuffices && fits(&m.Card)
}

// PrivateLinksApprove implements [driver.PrivateLinker].
func (c *channel) PrivateLinksApprove() bool { return c.config.Buttons }

func openLink(m *push.Message) action {
	return action{Type: "Action.OpenUrl", Title: m.Words.Open, URL: m.URL}
}

func (c *channel) card(m *push.Message) attachment {
	body := []block{paragraph(run{Text: m.Words.Subject})}
	if m.Approval == "" {
		return newCard(m, append(body, paragraph(run{Text: m.Words.Body})))
	}
	body = append(append(body, cardBlocks(m)...), paragraph(run{Text: m.Words.Body}))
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
	case m.Kind == push.Closed:
		permit = append(permit, decide(driver.Revoke, m.Words.Revoke))
	case !m.NeedsDevice && c.PrivateLinksApprove() && !c.config.LinkApproves:
		show := action{Type: "Action.Submit", Title: m.Words.Open, Data: data(verbShow)}
		show.Data.Teams = map[string]string{"type": "task/fetch"}
		return newCard(m, body, show)
	}
	if covers := cardtext.Permit(m); covers != "" && permit != nil {
		heading, covers, _ := strings.Cut(covers, "\n")
		body, buttons = append(append(body, paragraph(run{Text: heading, Weight: "Bolder"})), lines(covers, "")...), append(buttons, permit...)
	}
	return newCard(m, body, append(buttons, openLink(m))...)
}

func cardBlocks(m *push.Message) []block {
	card := &m.Card
	blocks := []block{paragraph(run{Text: plaintext.Clip(card.Title, maxText), Weight: "Bolder"})}
	if len(card.Warnings) > 0 {
		blocks = append(blocks, paragraph(run{Text: plaintext.Clip("⚠ "+strings.Join(card.Warnings, " ⚠ "), 2*maxText), Color: "Attention"}))
	}
	if fits(card) {
		for _, line := range card.Lines {
			blocks = append(append(blocks, paragraph(run{Text: line.Label, Subtle: true})), value(line.Value)...)
		}
	} else {
		blocks = append(blocks, paragraph(run{Text: m.Words.More}))
	}
	if card.BindingMessage != "" {
		blocks = append(blocks, paragraph(run{Text: plaintext.Clip(m.Words.Quote+" “"+card.BindingMessage+"”", 2*maxText), Subtle: true}))
	}
	return blocks
}
