package dispatch

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/notice"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// How long the messages that are not prompts stay worth sending.
const (
	closedFor = 10 * time.Minute
	noticeFor = 24 * time.Hour
	testFor   = 5 * time.Minute
)

// about starts a message about an approval. words is nil for the webhook, which
// has none, and is the busiest channel.
func (d *Dispatcher) about(p *prompting, kind push.Kind) (m *push.Message, words *locale.Catalog) {
	r, name := p.Request, p.delivery().Channel
	m = &push.Message{
		Kind: kind, ID: "msg_" + p.ID + "_" + strconv.Itoa(p.index), User: r.User, Time: p.now, Expires: r.Expires, Approval: p.ID,
		Card: push.Card{Digest: r.CardDigest, Client: r.Card.Client, Title: r.Card.Title, BindingMessage: r.Card.Message, Warnings: r.Card.Warnings},
	}
	if kind == push.Prompt || name == config.ChannelSlack {
		m.URL = d.Secrets.Link(p.ID, p.index)
	}
	if name == config.ChannelWebhook {
		return m, nil
	}
	words = d.catalogs.For(r.Card.Locale)
	m.Words = push.Words{
		Locale: words.Tag, Direction: words.Direction, Subject: words.Text("prompt.subject", "client", r.Card.Client),
		Caution: words.Text("prompt.caution"), Quote: words.Text("prompt.quote", "client", r.Card.Client), More: words.Text("prompt.more"),
		Open: words.Text("prompt.open"), Approve: words.Text("prompt.approve"), Deny: words.Text("prompt.deny"),
	}
	if name == config.ChannelSlack {
		addLines(&m.Card, r.Card, words)
	}
	return m, words
}

func (d *Dispatcher) promptMessage(p *prompting) *push.Message {
	m, words := d.about(p, push.Prompt)
	needs := p.Request.Needs
	m.TapSuffices = needs.Tier == tier.Tap && !needs.Device && !needs.Code
	if words != nil {
		left := timeLeft(words, m.Expires.Sub(m.Time))
		m.Words.Body, m.Words.Brief = words.Text("prompt.body", "time", left), words.Text("prompt.brief", "client", m.Card.Client, "time", left)
	}
	if p.delivery().Channel == config.ChannelSMS {
		m.StatusURL = d.statusURL(p)
	}
	return m
}

// timeLeft rounds down, but for the moment that it takes to send a prompt.
func timeLeft(words *locale.Catalog, left time.Duration) string {
	left += 2 * time.Second
	key, count := "prompt.minutes", left/time.Minute
	switch {
	case left < 2*time.Minute:
		key, count = "prompt.seconds", max((left-2*time.Second).Round(time.Second)/time.Second, 1)
	case left >= 2*time.Hour:
		key, count = "prompt.hours", left/time.Hour
	}
	return words.Text(key, "count", strconv.Itoa(int(count)))
}

func (d *Dispatcher) closedMessage(p *prompting) *push.Message {
	m, words := d.about(p, push.Closed)
	// The approval may have moved on since it left pending.
	state := p.State
	if p.Assurance != nil {
		state = approval.Approved
	}
	m.ID, m.Status, m.Ref = m.ID+"_closed", string(state), p.delivery().Ref
	// It must outlive its prompt in a vendor's queue.
	m.Expires = slices.MaxFunc([]time.Time{m.Expires, p.Changed.Add(closedFor)}, time.Time.Compare)
	if words != nil {
		m.Words.Subject, m.Words.Body = words.Text("prompt.closed.subject", "client", m.Card.Client), words.Text("prompt.closed."+m.Status)
	}
	return m
}

func (d *Dispatcher) noticeMessage(id string, notice *notice.Notice, now time.Time) *push.Message {
	words := d.catalogs.For(notice.User.Locale)
	body := words.Text("notice."+string(notice.Kind), "host", d.config.IssuerURL.Host, "device", plaintext.Inert(notice.Device))
	m := told(push.Notice, id, &notice.User, words, words.Text("notice.subject"), body)
	m.Topic, m.Time, m.Expires = string(notice.Kind), now, now.Add(noticeFor)
	return m
}

func told(kind push.Kind, id string, user *person.User, words *locale.Catalog, subject, body string) *push.Message {
	return &push.Message{
		Kind: kind, ID: "msg_" + id, User: user.ID,
		Words: push.Words{Locale: words.Tag, Direction: words.Direction, Subject: subject, Body: body},
	}
}

// addLines lays a card out flat.
func addLines(flat *push.Card, c *card.Card, words *locale.Catalog) {
	addFields(flat, "", c.Fields)
	addFields(flat, "", c.Facts)
	if c.Tool != "" {
		flat.Lines = append(flat.Lines, push.Line{Label: words.Text("prompt.tool"), Value: c.Tool})
	}
	if len(c.Scopes) > 0 {
		flat.Lines = append(flat.Lines, push.Line{Label: words.Text("prompt.scopes"), Value: strings.Join(c.Scopes, ", ")})
	}
}

func addFields(flat *push.Card, path string, fields []card.Field) {
	// This is more than any channel shows. It bounds the work on a huge card.
	const maxLines = 100
	for _, field := range fields {
		if len(flat.Lines) >= maxLines {
			flat.Partial = true
			return
		}
		if field.Value != "" || len(field.Items) == 0 {
			flat.Lines = append(flat.Lines, push.Line{Label: path + field.Label, Value: whole(field)})
		}
		addFields(flat, path+field.Label+" › ", field.Items)
	}
}

// whole undoes a cut that was made for length, since a message cannot unfold.
// A mask is the operator's choice of what to show, and stays.
func whole(field card.Field) string {
	if field.Full != "" && strings.HasSuffix(field.Value, "…") {
		return field.Full
	}
	return field.Value
}
