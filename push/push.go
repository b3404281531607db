// Package push is the port through which messages reach a person. Each folder
// below it is one [Channel]. A channel makes one try at one address: routing,
// retries and records belong to its caller, and it decides no approval.
//
// A Go program adds a channel of its own through ciba.Options, and checks it
// with package pushtest.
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

// Addresser is a [Channel] that has its own addresses for people. Any other
// channel reaches everybody, and a message's To is the user's id.
type Addresser interface {
	// Addresses returns where the person can be reached, if anywhere. It is
	// called while a request waits, so it must do no I/O.
	Addresses(Person) []string
}

// Person is what an [Addresser] is told of a user. All but ID may be empty.
type Person struct{ ID, Name, Email, Phone string }

// Filter is a [Channel] that chooses its kinds of message. Any other channel
// is sent every kind but [Closed].
type Filter interface {
	// Takes is asked about [Closed] and [Notice].
	Takes(Kind) bool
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
	// Test shows that a channel works. It has a sample Card and a URL, so that a
	// channel can send it in the shape of a prompt, and fail where a prompt would.
	Test Kind = "channel.test"
)

// Message is plain text throughout. A channel escapes what its medium needs.
type Message struct {
	Kind Kind
	// ID is the same on every try of one message.
	ID string
	// User is the person's id, and To their address on this channel.
	User, To string
	// Subject is the id of the user on whose behalf the call is made.
	Subject string
	// Reminder is set if the person has been prompted before.
	Reminder bool
	// DecidedBy has the ids of those who approved or denied, for Closed.
	DecidedBy []string
	Words     Words
	// Time is when this try began. After Expires, the message is of no use.
	Time, Expires time.Time

	// Approval, Card and URL are set for a Prompt and for Closed. A Test has no Approval.
	Approval string
	Card     Card
	// URL is this channel's link. Whoever reads it can open the card.
	URL string
	// TapSuffices is set if approving needs no enrolled device and no code.
	// NeedsDevice is set if only an enrolled device can approve.
	TapSuffices, NeedsDevice bool
	// Batch is set if one prompt asks about several calls. Approvals has their ids, and the card is the whole list.
	Batch     string
	Approvals []string
	// Delivery is the prompt's number within its approval, and Try counts its tries from one.
	Delivery, Try int
	// Withdrawals counts the times that the person has taken back their yes.
	Withdrawals int

	// Status is the state in which a closed approval left pending, and Ref is
	// what Send returned for its prompt. A message with buttons is also closed,
	// as "pending", while its reader's yes is counted or of no use.
	Status, Ref string
	// MayDeny is set on such a message if its reader can still say no, but not yes.
	MayDeny bool
	// Reopens is set on a Prompt that takes the place of such a message again.
	Reopens bool

	// Topic names the change that a Notice reports.
	Topic string
}

// Words are a message's sentences and labels, in the person's language. None
// holds an argument of the call.
type Words struct {
	// Locale is a BCP 47 tag, and Direction is "ltr" or "rtl".
	Locale, Direction string
	// Subject says who is asking, or what the message is about. Body says how
	// long a prompt is good for, how it ended, or what has changed.
	Subject, Body string
	// Brief is a prompt's Subject and Body in as few letters as will do.
	Brief string
	// Caution tells the reader of a prompt not to pass its link on.
	Caution string
	// Quote labels the binding message as the client's words. More says that
	// the link shows what the message does not.
	Quote, More string
	// Open, Approve, Deny and Next are the labels of buttons.
	Open, Approve, Deny, Next string
	// Permit heads the card's permit. ShowPermit, Grant and Revoke label the
	// buttons that lead to it, approve with it and end it.
	Permit, ShowPermit, Grant, Revoke string
	// Private introduces a link that only its reader was shown.
	Private string
}

// Rewrites reports whether the message takes the place of the one that Ref names.
func (m *Message) Rewrites() bool { return m.Kind == Closed || m.Reopens }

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
	// Permit says what the permit covers that a prompt offers, or that a closed
	// one granted and that still lasts. Its sentences may hold arguments.
	Permit []string
	// Lines are the rest of the card, for a channel that can show it. No value is
	// cut short, and each line break in one is marked with ↵. Here and in the
	// title, Unicode isolates keep right-to-left text from reordering a value.
	Lines []Line
	// Partial is set if Lines leave out something that the card's page shows.
	// Such a message, or one that cuts a line, must not offer Approve.
	Partial bool
}

// Line is one labelled value. Within a list or object, the label is the path to it.
type Line struct{ Label, Value string }
