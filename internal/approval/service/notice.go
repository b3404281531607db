package service

import (
	"crypto/rand"
	"time"

	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

// NoticeQueue carries notices. A job's Subject is the user, and its Detail
// names the notice among their [Notices].
const NoticeQueue = "notice"

// Notices holds each notice until it is sent, for a day at most.
const Notices Note[Notice] = "notice"

// NoticeKind is what has happened to a person's account.
type NoticeKind string

// The kinds of notice.
const (
	DeviceAdded    NoticeKind = "device_added"
	DeviceRemoved  NoticeKind = "device_removed"
	Invited        NoticeKind = "invited"
	AddressChanged NoticeKind = "address_changed"
)

// Notice tells a person of a change that someone else could abuse.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// User has the addresses from before the change, which the notice goes to.
	User person.User `json:"user"`
	// Device is the name of the device concerned, if one is.
	Device string `json:"device,omitzero"`
}

// Announce sends a notice on the user's channels once the change is committed.
func (c *Change) Announce(notice Notice) {
	id := rand.Text()
	Notices.For(id).Put(c, &notice, c.Now().Add(24*time.Hour))
	c.Schedule(store.Job{Queue: NoticeQueue, Due: c.Now().UnixMilli(), Subject: c.user, Detail: id})
}
