package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

type channel string

const (
	webhook channel = "webhook"
	ntfy    channel = "ntfy"

	webhookHost = "receiver.example.com"
	ntfyHost    = "ntfy.example.com"
)

// health is the HTTP status with which a vendor answers a message.
type health int

const (
	up health = http.StatusOK
	// A message to a vendor that is down is tried again. One that is refused is not.
	down     health = http.StatusServiceUnavailable
	refusing health = http.StatusBadRequest
)

type messageKind string

const (
	promptMessage messageKind = "approval.requested"
	closedMessage messageKind = "approval.closed"
	otherMessage  messageKind = "other"
)

// message is one try to send something, as a vendor saw it.
type message struct {
	channel channel
	kind    messageKind
	answer  health
	// id is the same on every try of one message.
	id, approval string
	// A webhook names its user, and a notification its topic.
	user, topic string
	link, card  string
	// batchLink is the link of a prompt for a whole batch, which leads to no single card.
	batchLink string
	// buttons has what each button of a notification publishes, by its label.
	buttons map[string]string
}

// vendors plays the webhook's receiver and an ntfy server, with no sockets.
type vendors struct {
	mu     sync.Mutex
	health map[channel]health
	unread []*message
	// answers are what phones have published. ntfy keeps them, so a new process hears them again.
	answers   []string
	listeners map[*listener]bool
	// published is closed and replaced at each answer.
	published chan struct{}
}

func newVendors() *vendors {
	return &vendors{
		health:    map[channel]health{webhook: up, ntfy: up},
		listeners: map[*listener]bool{},
		published: make(chan struct{}),
	}
}

func (v *vendors) setHealth(c channel, to health) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.health[c] = to
}

func (v *vendors) isUp(c channel) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.health[c] == up
}

// take returns the messages that have come since it was last called.
func (v *vendors) take() []*message {
	v.mu.Lock()
	defer v.mu.Unlock()
	unread := v.unread
	v.unread = nil
	return unread
}

// lastOn returns the newest message on a topic that has not been taken.
func (v *vendors) lastOn(topic string) (last *message) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, m := range v.unread {
		if m.topic == topic {
			last = m
		}
	}
	return last
}

// publish is the press of a notification's button.
func (v *vendors) publish(answer string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.answers = append(v.answers, answer)
	close(v.published)
	v.published = make(chan struct{})
}

func (v *vendors) hasUnreadAnswers() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for l := range v.listeners {
		if l.handled < len(v.answers) {
			return true
		}
	}
	return len(v.listeners) == 0
}

func (v *vendors) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == ntfyHost && r.Method == http.MethodGet {
		return &http.Response{StatusCode: http.StatusOK, Body: v.subscribe(r)}, nil
	}
	var m *message
	var err error
	switch r.URL.Host {
	case webhookHost:
		m, err = readWebhook(r)
	case ntfyHost:
		m, err = readNotification(r)
	default:
		err = fmt.Errorf("the simulation has no host %s", r.URL.Host)
	}
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	m.answer = v.health[m.channel]
	v.unread = append(v.unread, m)
	body := io.NopCloser(strings.NewReader(`{"id":"sample"}`))
	return &http.Response{StatusCode: int(m.answer), Header: http.Header{}, Body: body}, nil
}

func readWebhook(r *http.Request) (*message, error) {
	var post struct {
		Type messageKind
		Data struct {
			Approval  string `json:"approval_id"`
			User      struct{ ID string }
			URL, Card string
		}
	}
	err := json.NewDecoder(r.Body).Decode(&post)
	data := post.Data
	return &message{
		channel: webhook, kind: post.Type, id: r.Header.Get("Webhook-Id"), approval: data.Approval, user: data.User.ID,
		link: data.URL, card: data.Card,
	}, err
}

func readNotification(r *http.Request) (*message, error) {
	m := &message{channel: ntfy, kind: otherMessage, buttons: map[string]string{}}
	const usualPriority = 3
	rings := false
	if r.Method == http.MethodDelete {
		m.topic, m.id, _ = strings.Cut(r.URL.Path[1:], "/")
	} else {
		var notification struct {
			Topic    string
			Sequence string `json:"sequence_id"`
			Priority int
			Actions  []struct{ Label, URL, Body string }
		}
		if err := json.NewDecoder(r.Body).Decode(&notification); err != nil {
			return nil, err
		}
		m.topic, m.id = notification.Topic, notification.Sequence
		rings = notification.Priority > usualPriority
		for _, action := range notification.Actions {
			if action.Body == "" {
				m.link = action.URL
			} else {
				m.buttons[action.Label] = action.Body
			}
		}
	}
	m.approval, _, _ = strings.Cut(m.id, "-")
	if rings && m.buttons["Deny"] != "" {
		m.kind = promptMessage
	} else if m.approval != "" {
		m.kind = closedMessage
	}
	return m, nil
}

// listener is one subscription to the topic for answers.
type listener struct {
	vendors *vendors
	ctx     context.Context
	// The server has dealt with all that it was given when it comes to read more.
	given, handled int
	line           strings.Reader
}

func (v *vendors) subscribe(r *http.Request) *listener {
	v.mu.Lock()
	defer v.mu.Unlock()
	// "since" is the id of an answer, or else a duration, which here covers them all.
	since, _ := strconv.Atoi(r.URL.Query().Get("since"))
	l := &listener{vendors: v, ctx: r.Context(), given: since, handled: since}
	v.listeners[l] = true
	return l
}

func (l *listener) Read(into []byte) (int, error) {
	for l.line.Len() == 0 {
		published := l.next()
		if published == nil {
			break
		}
		select {
		case <-published:
		case <-l.ctx.Done():
			return 0, l.ctx.Err()
		}
	}
	return l.line.Read(into)
}

// next loads the next answer, or else returns what to wait for.
func (l *listener) next() <-chan struct{} {
	v := l.vendors
	v.mu.Lock()
	defer v.mu.Unlock()
	l.handled = l.given
	if l.given == len(v.answers) {
		return v.published
	}
	l.line.Reset(fmt.Sprintf(`{"id":"%d","event":"message","message":%q}`+"\n", l.given+1, v.answers[l.given]))
	l.given++
	return nil
}

func (l *listener) Close() error {
	l.vendors.mu.Lock()
	defer l.vendors.mu.Unlock()
	delete(l.vendors.listeners, l)
	return nil
}
