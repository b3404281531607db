// Package person describes the people who approve: who they are, and what they
// have set up. It does no I/O.
package person

import (
	"slices"
	"time"
)

// AdminPrefix begins the name under which an admin's keys and events are kept.
// No user's id begins with it, so nothing done to a user can reach an admin.
const AdminPrefix = "admin:"

// User is a person as their directory knows them.
type User struct {
	ID        string   `json:"id" yaml:"id" doc:"The user's id: the sub of their tokens."`
	Name      string   `json:"name,omitempty" yaml:"name" doc:"The name that pages show."`
	Email     string   `json:"email,omitempty" yaml:"email" doc:"A login hint, and the address for e-mail."`
	Phone     string   `json:"phone,omitempty" yaml:"phone" doc:"A login hint, and the number for SMS, with its country code."`
	Slack     string   `json:"slack,omitempty" yaml:"slack" doc:"The Slack member id."`
	FCMTokens []string `json:"fcm_tokens,omitempty" yaml:"fcm_tokens" doc:"FCM registration tokens."`
	Locale    string   `json:"locale,omitempty" yaml:"locale" doc:"A BCP 47 tag that picks the language of cards and prompts."`
	TimeZone  string   `json:"time_zone,omitempty" yaml:"time_zone" doc:"An IANA zone in which cards show times."`
	Channels  []string `json:"channels,omitempty" yaml:"channels" doc:"The channels that the user prefers, within what the routing allows."`
	Subject   string   `json:"subject,omitempty" yaml:"subject" doc:"The user's subject at the upstream provider."`
	Groups    []string `json:"groups,omitempty" yaml:"groups" doc:"The groups that the user is in, for rules and approvers."`
	Manager   string   `json:"manager,omitempty" yaml:"manager" doc:"The id of the user's manager."`
	Disabled  bool     `json:"disabled,omitempty" yaml:"disabled" doc:"A disabled user is asked nothing, and their tokens do not redeem."`
}

// Profile is what Argseal itself keeps of a person, whatever their directory.
type Profile struct {
	// Since is when the id last changed hands, or zero. What is older is an earlier holder's.
	Since time.Time `json:"since,omitzero"`
	// LastRemoval is when a device was last removed.
	LastRemoval time.Time `json:"last_removal,omitzero"`
	// LastDisabled ends whatever sign-in is older, even once the user is enabled again.
	LastDisabled time.Time `json:"last_disabled,omitzero"`
	// Disabled overrides the directory.
	Disabled      bool           `json:"disabled,omitzero"`
	Devices       []Device       `json:"devices,omitzero"`
	Subscriptions []Subscription `json:"subscriptions,omitzero"`
	// Channels is the preference set in the inbox. It overrides the directory's.
	Channels []string `json:"channels,omitzero"`
	// Pairings has the address of the paired phone, by channel.
	Pairings map[string]string `json:"pairings,omitzero"`
	// Unreachable lists addresses that a vendor reported dead or opted out.
	Unreachable []string `json:"unreachable,omitzero"`
}

// DeviceKind is the kind of key that a device holds.
type DeviceKind string

// The kinds of key.
const (
	Passkey   DeviceKind = "passkey"
	DeviceKey DeviceKind = "device_key"
)

// Device is an enrolled key.
type Device struct {
	ID       string     `json:"id"`
	Kind     DeviceKind `json:"kind"`
	Name     string     `json:"name"`
	Enrolled time.Time  `json:"enrolled"`
	// PublicKey is a COSE key for a passkey, and PKIX DER for a device key.
	PublicKey []byte `json:"public_key"`
	// Verifies is set if the key can check who holds it. For a device key, that
	// is the app's claim at enrolment that every use needs such a check.
	Verifies bool   `json:"verifies,omitzero"`
	Counter  uint32 `json:"counter,omitzero"`
	// Credential is the rest of a passkey's record, as the WebAuthn library keeps it.
	Credential []byte `json:"credential,omitzero"`
	FCMToken   string `json:"fcm_token,omitzero"`
}

// Subscription is a browser's Web Push subscription.
type Subscription struct {
	Endpoint string `json:"endpoint"`
	P256DH   string `json:"p256dh"`
	Auth     string `json:"auth"`
	// Device is the passkey whose session subscribed. Removing it unsubscribes.
	Device string `json:"device,omitzero"`
	// Browser names the browser that subscribed. Signing out there unsubscribes.
	Browser string `json:"browser,omitzero"`
}

// HeldAt reports whether the person who has the id now already had it at t.
// A request, vote or invitation for which it is false is an earlier holder's.
func (p *Profile) HeldAt(t time.Time) bool { return !t.Before(p.Since) }

// TrustsLink reports whether a link that was made at t may still approve. One
// that is older than the removal of a device may be open on that device.
func (p *Profile) TrustsLink(t time.Time) bool { return p.HeldAt(t) && t.After(p.LastRemoval) }

// Backs reports whether a yes that was given at t still counts: it is this
// person's, and the device that gave it is still theirs. device is "" for a yes
// by link or button, which any of their devices may have given.
func (p *Profile) Backs(device string, t time.Time) bool {
	if device == "" {
		return p.TrustsLink(t)
	}
	return p.Device(device) != nil
}

// EndSessions ends for good the sessions and the invitation that began up to t,
// and the notifications of every browser.
func (p *Profile) EndSessions(t time.Time) { p.LastDisabled, p.Subscriptions = t, nil }

// Device returns the enrolled key with that id, or nil.
func (p *Profile) Device(id string) *Device {
	i := slices.IndexFunc(p.Devices, func(d Device) bool { return d.ID == id })
	if i < 0 {
		return nil
	}
	return &p.Devices[i]
}

// DevicesChangedSince reports whether any key was enrolled or removed after t.
func (p *Profile) DevicesChangedSince(t time.Time) bool {
	return p.LastRemoval.After(t) || slices.ContainsFunc(p.Devices, func(d Device) bool { return d.Enrolled.After(t) })
}

// Advance records a signature counter. It reports false for one that has not
// grown, the sign of a cloned key. Synced passkeys always report zero.
func (d *Device) Advance(counter uint32) bool {
	if counter <= d.Counter && d.Counter != 0 {
		return false
	}
	d.Counter = counter
	return true
}
