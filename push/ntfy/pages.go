package ntfy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/cardtext"
	"github.com/argseal/argseal/push/internal/driver"
)

const (
	maxActions = 3
	// A high priority rings, and a low one makes no sound.
	high, low = 4, 2
)

// OffersButtons implements [driver.Buttons]. Whoever can read a notification can
// do what its buttons do, so they approve only where its link may.
func (c *channel) OffersButtons(m *push.Message) bool {
	return c.config.LinkApproves && m.Kind == push.Prompt && m.TapSuffices && c.ShowsWhole(m)
}

// ShowsWhole implements [driver.Pager].
func (c *channel) ShowsWhole(m *push.Message) bool {
	_, whole := cardtext.Pages(m, c.pageSize(m))
	return whole
}

// sequence names a prompt's notification, so that a later one replaces it.
func sequence(m *push.Message) string { return sequenceOf(cmp.Or(m.Approval, m.ID), m.Delivery) }

func sequenceOf(approval string, delivery int) string { return approval + "-" + strconv.Itoa(delivery) }

// button takes the notification off the phone, unless it only turns the page.
func (c *channel) button(m *push.Message, verb driver.Verb, label string) action {
	digest := m.Card.Digest[:min(len(m.Card.Digest), driver.ShortDigest)]
	body := answer{verb, m.Approval, digest, m.Delivery, m.Withdrawals}
	_, turnsPage := body.page()
	return action{Action: "http", Label: label, URL: c.answersURL(), Body: c.sign(body, m.To), Clear: !turnsPage}
}

// page returns one page of a prompt. Approve comes with the card's last page. The
// pages of its permit follow that, and only the last of those can grant it.
func (c *channel) page(m *push.Message, number int) *notification {
	size := c.pageSize(m)
	card, whole := cardtext.Pages(m, size)
	offers := c.OffersButtons(m)
	pages := card
	if permit := cardtext.Permit(m); offers && permit != "" {
		pages = slices.Concat(card, size.PaginateEvenly(permit))
	}
	number = min(number, len(pages)-1)
	n := &notification{
		Topic: c.topic(m.To), Sequence: sequence(m), Priority: high,
		Title: pageTitle(m, number, len(card)), Message: pages[number],
	}
	if m.Kind == push.Test {
		n.Message += "\n" + m.Words.Body
	} else {
		n.Actions = c.buttons(m, number, len(card), len(pages))
	}

	if c.host.Config.OnLoopback() {
		if !offers && number == len(pages)-1 {
			// A phone cannot open this link, but the person can on the server's machine.
			n.Message += "\n" + m.URL
		}
		return n
	}
	if len(n.Actions) < maxActions {
		n.Actions = append(n.Actions, action{Action: "view", Label: m.Words.Open, URL: m.URL})
	}
	if !whole {
		n.Click = m.URL
	}
	return n
}

// pageTitle says who asks on the first page, and keeps the call in view on the others.
func pageTitle(m *push.Message, number, cardPages int) string {
	title := m.Words.Brief
	if number > 0 {
		title = cardtext.Title(m)
	}
	if number < cardPages && cardPages > 1 {
		title = fmt.Sprintf("(%d/%d) %s", number+1, cardPages, title)
	}
	return clipTitle(title)
}

// buttons returns those of one page, of which the card has the first cardPages.
func (c *channel) buttons(m *push.Message, number, cardPages, allPages int) (buttons []action) {
	if number >= cardPages-1 && c.OffersButtons(m) {
		buttons = append(buttons, c.button(m, driver.Approve, m.Words.Approve))
	}
	next := driver.Verb(strconv.Itoa(number + 1))
	switch {
	case number < allPages-1 && number == cardPages-1:
		buttons = append(buttons, c.button(m, next, m.Words.ShowPermit))
	case number < allPages-1:
		buttons = append(buttons, c.button(m, next, m.Words.Next))
	case number >= cardPages:
		buttons = append(buttons, c.button(m, driver.Permit, m.Words.Grant))
	}
	return append(buttons, c.button(m, driver.Deny, m.Words.Deny))
}

// outcome returns what silently takes the place of a closed prompt. It is nil if
// the person has nothing to learn from it, such as who else decided, and nothing to revoke.
func (c *channel) outcome(m *push.Message) *notification {
	n := &notification{
		Topic:    c.topic(m.To),
		Sequence: sequence(m),
		Title:    cardtext.Title(m),
		Message:  m.Words.Body,
		Priority: low,
	}
	switch permit := cardtext.Permit(m); {
	case permit != "":
		n.Message = permit
		n.Actions = []action{c.button(m, driver.Revoke, m.Words.Revoke)}
	case m.MayDeny:
		n.Actions = []action{c.button(m, driver.Deny, m.Words.Deny)}
	case m.Status != string(approval.Pending) &&
		!slices.ContainsFunc(m.DecidedBy, func(id string) bool { return id != m.User }):
		return nil
	}
	return n
}
