package slack

import (
	"fmt"
	"strings"

	sdk "github.com/slack-go/slack"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/cardtext"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// Slack counts characters. These count bytes, which is never more lenient.
const (
	maxSection = 3000
	maxField   = 2000
	maxLabel   = 75
	// A longer card is better read on its page, and Slack takes only 50 blocks.
	maxLines, maxCard = 30, 4000
)

// The action ids of the buttons that lead to the card. Any other is a [driver.Verb].
const (
	actionOpen = "open"
	// actionShow asks for the private link.
	actionShow = "show"
)

// fallback is what notifications show. Slack formats it, so it holds no argument.
func fallback(m *push.Message) string {
	return strings.TrimSpace(m.Words.Subject + "\n" + m.Words.Body + "\n" + m.URL)
}

// plainText returns a text object that Slack shows as it is, so that it cannot mention,
// link, format or become an emoji.
func plainText(content string, limit int) *sdk.TextBlockObject {
	return &sdk.TextBlockObject{Type: sdk.PlainTextType, Text: plaintext.Clip(content, limit), Emoji: new(false)}
}

// section returns a section block that is always expanded. Slack would otherwise fold a
// long one behind "see more", with Approve still in view.
func section(content string) sdk.Block {
	return sdk.NewSectionBlock(plainText(content, maxSection), nil, nil, sdk.SectionBlockOptionExpand(true))
}

func field(line push.Line) string {
	return cardtext.OneLine(line.Label) + "\n" + cardtext.Value(line.Value)
}

// OffersButtons reports whether a prompt is sent with Approve and Deny.
func (c *Channel) OffersButtons(m *push.Message) bool {
	return c.config.Buttons && m.Kind == push.Prompt && m.TapSuffices && !m.Card.Partial && fits(&m.Card)
}

func fits(card *push.Card) bool {
	size := 0
	for _, line := range card.Lines {
		length := len(field(line))
		size += length
		if length > maxField {
			return false
		}
	}
	return len(card.Lines) <= maxLines && size <= maxCard && len(cardtext.OneLine(card.Title)) <= maxSection &&
		len(warnings(card)) <= maxSection
}

func warnings(card *push.Card) string { return "⚠ " + strings.Join(card.Warnings, "\n⚠ ") }

func (c *Channel) blocks(m *push.Message) []sdk.Block {
	blocks := []sdk.Block{section(m.Words.Subject)}
	if m.Kind == push.Notice {
		return append(blocks, section(m.Words.Body))
	}
	blocks = append(blocks, cardBlocks(m)...)
	subject := fmt.Sprint(m.Approval, " ", m.Card.Digest, " ", m.Delivery)
	open := button(actionOpen, "", m.Words.Open).WithURL(m.URL)
	decide := func(verb driver.Verb, label string) *sdk.ButtonBlockElement {
		return button(string(verb), subject, label)
	}
	var buttons, permit []sdk.BlockElement
	switch {
	case c.OffersButtons(m):
		buttons = append(buttons, decide(driver.Approve, m.Words.Approve).WithStyle(sdk.StylePrimary),
			decide(driver.Deny, m.Words.Deny).WithStyle(sdk.StyleDanger))
		permit = append(permit, decide(driver.Permit, m.Words.Grant))
	case m.MayDeny && c.config.Buttons:
		buttons = append(buttons, decide(driver.Deny, m.Words.Deny).WithStyle(sdk.StyleDanger))
	case m.Kind == push.Closed:
		permit = append(permit, decide(driver.Revoke, m.Words.Revoke))
	case m.Kind == push.Prompt && !m.NeedsDevice && c.PrivateLinksApprove() && !c.config.LinkApproves:
		open = button(actionShow, subject, m.Words.Open)
	}
	blocks = append(blocks, section(m.Words.Body), sdk.NewActionBlock("decision", append(buttons, open)...))
	if covers := cardtext.Permit(m); covers != "" && permit != nil {
		blocks = append(blocks, section(covers), sdk.NewActionBlock("permit", permit...))
	}
	return blocks
}

func button(action, value, label string) *sdk.ButtonBlockElement {
	return sdk.NewButtonBlockElement(action, value, plainText(label, maxLabel))
}

func cardBlocks(m *push.Message) []sdk.Block {
	const maxHeader = 150
	card := &m.Card
	title := section(cardtext.OneLine(card.Title))
	if len(cardtext.OneLine(card.Title)) <= maxHeader {
		title = sdk.NewHeaderBlock(plainText(cardtext.OneLine(card.Title), maxHeader))
	}
	blocks := []sdk.Block{title}
	if len(card.Warnings) > 0 {
		blocks = append(blocks, section(warnings(card)))
	}
	if fits(card) {
		for _, line := range card.Lines {
			blocks = append(blocks, section(field(line)))
		}
	}
	if card.Partial || !fits(card) {
		blocks = append(blocks, section(m.Words.More))
	}
	if card.BindingMessage != "" {
		blocks = append(blocks,
			sdk.NewContextBlock("", plainText(m.Words.Quote+" “"+cardtext.OneLine(card.BindingMessage)+"”", maxField)))
	}
	return append(blocks, sdk.NewDividerBlock())
}
