// Package telegram sends the card from a Telegram bot, and fetches the presses of
// its buttons by long polling. An address is the id of a paired account.
//
// This package's API is not promised.
package telegram

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/cardtext"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/exchange"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// pageSize leaves room for a permit, a link and the other words within a message's
// 4,096 characters. Telegram never folds a message, so the pages are sent together.
var pageSize = cardtext.Size{Rows: 3400 - cardtext.MaxPermit, Columns: 1, Pages: 5}

const maxWords = 300

type channel struct {
	config Config
	host   *driver.Host
	vendor exchange.Vendor
}

// Takes implements [push.Filter]: a prompt is rewritten when its request ends.
func (*channel) Takes(push.Kind) bool { return true }

// OffersButtons implements [driver.Buttons].
func (c *channel) OffersButtons(m *push.Message) bool {
	return m.Kind == push.Prompt && m.TapSuffices && c.ShowsWhole(m)
}

// ShowsWhole implements [driver.Pager].
func (*channel) ShowsWhole(m *push.Message) bool {
	_, whole := cardtext.Pages(m, pageSize)
	return whole
}

// Send returns the id of the last message, which has the buttons.
func (c *channel) Send(ctx context.Context, m *push.Message) (ref string, err error) {
	if m.Kind == push.Notice {
		return c.post(ctx, "sendMessage", &message{Chat: m.To, Text: m.Words.Subject + "\n" + m.Words.Body})
	}
	messages := c.compose(m)
	if m.Rewrites() {
		last := messages[len(messages)-1]
		last.ID, _ = strconv.ParseInt(m.Ref, 10, 64)
		if last.ID == 0 {
			return "", nil
		}
		return c.post(ctx, "editMessageText", last)
	}
	for i, page := range messages {
		page.Silent = i > 0
		ref, err = c.post(ctx, "sendMessage", page)
		if err != nil {
			return "", err
		}
	}
	return ref, nil
}

func (c *channel) post(ctx context.Context, method string, m *message) (string, error) {
	m.Preview.Off = true
	sent, err := call[struct {
		ID int64 `json:"message_id"`
	}](ctx, c, method, m)
	if err != nil {
		return "", err
	}
	return strconv.FormatInt(sent.ID, 10), nil
}

// compose returns a message for each page of the card. The last has the buttons.
func (c *channel) compose(m *push.Message) (messages []*message) {
	pages, _ := cardtext.Pages(m, pageSize)
	for i, page := range pages {
		next := &message{Chat: m.To, Text: plaintext.Clip(m.Words.Subject, maxWords)}
		if len(pages) > 1 {
			next.Text += fmt.Sprintf(" (%d/%d)", i+1, len(pages))
		}
		next.addCode(page)
		messages = append(messages, next)
	}
	last := messages[len(messages)-1]
	words := m.Words.Body
	if m.Kind == push.Prompt {
		// Telegram drops a press that is not fetched within 150 seconds, and tells nobody.
		words += " " + c.host.Catalogs.For(m.Words.Locale).Text("prompt.telegram.press_again")
	}
	last.Text += "\n\n" + plaintext.Clip(words, maxWords)
	c.addButtons(last, m)
	return messages
}

// addCode adds a paragraph in which Telegram links no address, name or command.
func (m *message) addCode(text string) {
	units := func(text string) int { return len(utf16.Encode([]rune(text))) }
	m.Text += "\n\n"
	m.Entities = append(m.Entities, entity{"code", units(m.Text), units(text)})
	m.Text += text
}

func (c *channel) addButtons(to *message, m *push.Message) {
	// A button's data has 64 bytes, so it holds only the start of the card's digest.
	decide := func(verb driver.Verb, label string) button {
		return button{
			Text: label,
			Data: string(verb) + " " + m.Approval + " " + m.Card.Digest[:min(len(m.Card.Digest), driver.ShortDigest)],
		}
	}
	addPermit := func(b button) {
		if covers := cardtext.Permit(m); covers != "" {
			to.addCode(covers)
			to.addRow(b)
		}
	}
	offers := c.OffersButtons(m)
	switch {
	case m.Kind == push.Closed && !m.MayDeny:
		addPermit(decide(driver.Revoke, m.Words.Revoke))
		return
	case offers:
		to.addRow(decide(driver.Approve, m.Words.Approve), decide(driver.Deny, m.Words.Deny))
		addPermit(decide(driver.Permit, m.Words.Grant))
	case m.Kind == push.Prompt, m.MayDeny:
		to.addRow(decide(driver.Deny, m.Words.Deny))
	}
	loopback := c.host.Config.OnLoopback()
	switch {
	case !loopback && takesLinkButton(c.host.Config.IssuerURL.Hostname()):
		to.addRow(button{Text: m.Words.Open, URL: m.URL})
	case !loopback || !offers:
		// The person can copy the link, or open one to localhost on the server's machine.
		to.Text += "\n" + m.URL
	}
}

// takesLinkButton reports whether Telegram accepts a button that leads to this
// host. It refuses the whole message for a name with no dot.
func takesLinkButton(host string) bool { return strings.ContainsAny(host, ".:") }

func (m *message) addRow(buttons ...button) { m.Keyboard.Rows = append(m.Keyboard.Rows, buttons) }

// Offer implements [driver.Pairer]. The link makes Telegram send the code to the bot.
func (c *channel) Offer(ctx context.Context, code string, _ *push.Message) (*driver.Offer, error) {
	bot, err := call[account](ctx, c, "getMe", struct{}{})
	if err != nil {
		return nil, err
	}
	link := "https://t.me/" + url.PathEscape(bot.Username) + "?start=" + code
	return &driver.Offer{
		URL:   link,
		Steps: []string{"Scan this code, or open this link on the phone:\n  " + link, "Press Start in Telegram."},
	}, nil
}
