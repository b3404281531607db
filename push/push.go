// Package push is the port through which messages reach a person. Each folder
// below it is one [Channel]. A channel makes one try at one address: routing,
// retries and records belong to its caller, and it decides no approval.
package push

import (
	"context"
	"time"
)

// Channel is one way to reach people. It is safe for concurrent use.
type Channel interface {
	// Send makes one try, and returns by the end of ctx. ref is the vendor's
	// name for the message, if it gives one. An error is a [*Failure].
	Send(ctx context.Context, m *Message) (ref string, err error)
}

// Kind is what a message is about.
type Kind string

// The kinds of message.
const (
	// Prompt leads to the card of a pending approval.
	Prompt Kind = "approval.requested"
	// Closed withdraws a prompt, because its approval has left pending.
	Closed Kind = "approval.closed"
	// Notice tells a person of a change to their devices or addresses.
	Notice Kind = "user.notice"
	// Test shows that a channel works.
	Test Kind = "channel.test"
)

// Message is plain text throughout. A channel escapes what its medium needs.
type Message struct {
	Kind Kind
	// ID is the same on every try of one message.
	ID string
	// User is the person's id, and To their address on this channel.
	User, To string
	// Locale is the BCP 47 tag of the language to write in.
	Locale string
	// Time is when this try began. After Expires, the message is of no use.
	Time, Expires time.Time

	// Approval and Card are set for a Prompt and for Closed.
	Approval string
	Card     Card
	// URL is a prompt's link. Whoever reads it can open the card.
	URL string
	// TapSuffices is set if approving needs no enrolled device and no code.
	TapSuffices bool
	// StatusURL, if set, is where the vendor may report a prompt's fate.
	StatusURL string

	// Status is the state in which a closed approval left pending, and Ref is
	// what Send returned for its prompt.
	Status, Ref string

	// Topic names the change that a Notice reports.
	Topic string
	// Text is the whole wording of a Notice or a Test.
	Text string
}

// TTL is the time left, in whole seconds and at least one.
func (m *Message) TTL() time.Duration {
	return max(m.Expires.Sub(m.Time).Truncate(time.Second), time.Second)
}

// Card is what the person is asked to approve.
type Card struct {
	Digest, Client, Title string
	// BindingMessage is the client's words, not the server's.
	BindingMessage string
	Warnings       []string
	// Lines are the rest of the card, for a channel that can show it.
	Lines []Line
	// Partial is set if Lines leave out something that the card's page shows.
	Partial bool
}

// Line is one labelled value. A list or object has its members on the lines
// after it, one level deeper.
type Line struct {
	Depth        int
	Label, Value string
}
