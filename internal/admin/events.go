package admin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/user/directory"
	"github.com/argseal/argseal/internal/user/tenure"
	"github.com/argseal/argseal/push/dispatch"
)

// Event is an entry of the audit log in words. It is never the entry itself,
// which holds the card's digest.
type Event struct {
	Index    int64      `json:"index"`
	Time     time.Time  `json:"time"`
	Type     event.Type `json:"type"`
	Text     string     `json:"text"`
	Approval string     `json:"approval_id,omitzero"`
	User     string     `json:"user,omitzero"`
	Client   string     `json:"client,omitzero"`
	Tool     string     `json:"tool,omitzero"`
	Actor    string     `json:"actor,omitzero"`
	Approver string     `json:"approver,omitzero"`
}

// EventPage is a part of a search's result, newest first.
type EventPage struct {
	Events []Event `json:"events"`
	// Next is the Before of the following page, or 0 at the end.
	Next int64 `json:"next,omitzero"`
}

// Events searches the audit log.
func (o *Operations) Events(ctx context.Context, f Filter) (EventPage, error) {
	page, err := o.parts.Audit.Search(ctx, o.query(ctx, f), f.Before, pageSize)
	if err != nil {
		return EventPage{}, err
	}
	events, err := told(page.Events)
	return EventPage{events, page.Next}, err
}

func told(sealed []audit.Event) ([]Event, error) {
	events := make([]Event, len(sealed))
	for i, e := range sealed {
		b, err := e.Body()
		if err != nil {
			return nil, err
		}
		events[i] = Event{e.Index, e.Time, e.Type, "The details were erased.", e.Approval, b.User, b.Client, b.Tool, b.Actor, b.Approver}
		if !e.Erased {
			events[i].Text = sentence(e.Type, b)
		}
	}
	return events, nil
}

// wording covers the events that a receipt does not hold, or says less of.
var wording = map[event.Type]string{
	event.RequestRefused:      "{client} was refused a request",
	event.DecisionRefused:     "An answer was not accepted",
	event.CheckFailed:         "A passkey check failed",
	event.ClientReported:      "{user} reported {client}",
	event.DeliveryFailed:      "A prompt by {channel} failed",
	event.UserDisabled:        "{user} was disabled",
	event.UserEnabled:         "{user} was enabled",
	directory.UserAdded:       "{user} was added",
	directory.UserUpdated:     "{user} was changed",
	tenure.Reassigned:         "The id {user} passed to another person",
	directory.GroupChanged:    "A provisioned group changed",
	directory.UserRemoved:     "{user} was removed",
	directory.UsersImported:   "Users were imported",
	devices.Invited:           "{user} was invited to enrol a device",
	devices.Enrolled:          "{user} enrolled “{device}”",
	devices.Removed:           "“{device}” was removed from {user}",
	devices.SessionStarted:    "{user} signed in with “{device}”",
	devices.SessionRefused:    "{user} could not sign in with “{device}”",
	devices.SessionEnded:      "{user} signed out",
	devices.ProfileChanged:    "{user} changed their settings",
	dispatch.ChannelPaused:    "{channel} was paused",
	dispatch.ChannelResumed:   "{channel} was resumed",
	dispatch.ChannelTested:    "{channel} was tested on {user}",
	dispatch.NoticeSent:       "{user} was sent a notice by {channel}",
	dispatch.NoticeFailed:     "A notice to {user} by {channel} failed",
	service.DeliveryConfirmed: "A prompt by {channel} was reported delivered",
	dispatch.AddressDropped:   "An address of {user} was given up",
	dispatch.AddressRestored:  "An address of {user} works again",
	dispatch.Subscribed:       "{user} turned on notifications in a browser",
	dispatch.Unsubscribed:     "Notifications to a browser of {user} were turned off",
	Refused:                   "{user} was refused a change",
}

func sentence(kind event.Type, b *event.Body) string {
	text, own := wording[kind]
	if !own {
		return receipt.Tell(kind, b)
	}
	device, delivery := cmp.Or(b.Device, &event.Device{}), cmp.Or(b.Delivery, &event.Delivery{})
	text = strings.NewReplacer(
		"{user}", b.User, "{client}", b.Client, "{device}", device.Name, "{channel}", cmp.Or(delivery.Channel, b.Details["channel"]),
	).Replace(text)
	if b.Approver != "" {
		text += ", for " + b.Approver
	}
	if b.Actor != "" && b.Actor != "user" && b.Actor != b.User {
		text += ", by " + b.Actor
	}
	if why := cmp.Or(b.Reason, b.Error); why != "" {
		text += ": " + why
	}
	return text + "."
}
