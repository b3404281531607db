package admin

import (
	"context"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/user/directory"
	"github.com/argseal/argseal/internal/user/person"
)

// User is what an operator may see of a person. It has no push token.
type User struct {
	ID     string           `json:"id"`
	Name   string           `json:"name,omitzero"`
	Email  string           `json:"email,omitzero"`
	Phone  string           `json:"phone,omitzero"`
	Groups []string         `json:"groups,omitzero"`
	Source directory.Source `json:"source"`
	// DisabledByAdmin overrides the source. Either one shuts the user out.
	DisabledByAdmin  bool           `json:"disabled_by_admin"`
	DisabledBySource bool           `json:"disabled_by_source"`
	Devices          []event.Device `json:"devices"`
}

// Disabled reports whether the user is shut out.
func (u User) Disabled() bool { return u.DisabledByAdmin || u.DisabledBySource }

// UserPage is a part of the list of users, in the order of their ids.
type UserPage struct {
	Users []User `json:"users"`
	// Total counts all that the file and the store hold, whatever was searched for.
	Total int `json:"total"`
	// Next is the after of the following page, or "" at the end.
	Next string `json:"next,omitzero"`
}

// Users lists the users whose ids sort after the given one, or, given a text,
// the first page of those whom it fits.
func (o *Operations) Users(ctx context.Context, text, after string) (page UserPage, err error) {
	if text, err = term("the search", text); err != nil {
		return page, err
	}
	records, err := o.records(ctx, text, after)
	if err != nil {
		return page, err
	}
	if len(records) > pageSize {
		records, page.Next = records[:pageSize], records[pageSize-1].User.ID
	}
	page.Users = make([]User, len(records))
	for i, record := range records {
		if page.Users[i], err = o.describe(ctx, record); err != nil {
			return page, err
		}
	}
	page.Total, err = o.parts.People.Count(ctx)
	return page, err
}

func (o *Operations) records(ctx context.Context, text, after string) ([]*directory.Record, error) {
	if text == "" {
		return o.parts.People.List(ctx, after, pageSize+1)
	}
	found, err := o.parts.People.Search(ctx, text, pageSize)
	if err != nil || len(found) > 0 {
		return found, err
	}
	// Someone behind the lookup webhook is on no list, and is found by a hint alone.
	user, err := o.parts.People.ByHint(ctx, text)
	if refusal.From(err) != nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	record, err := o.record(ctx, user.ID)
	return []*directory.Record{record}, err
}

func (o *Operations) record(ctx context.Context, id string) (*directory.Record, error) {
	if id == "" {
		return nil, refusal.New(refusal.NotFound, "the user's id is missing; pick a user from the list")
	}
	record, err := o.parts.People.Record(ctx, id)
	if refusal.From(err) != nil {
		return nil, refusal.New(refusal.NotFound, "no user has the id %.100q; `argseal users list` shows the ids", id)
	}
	return record, err
}

func (o *Operations) byHint(ctx context.Context, hint string) (*person.User, error) {
	user, err := o.parts.People.ByHint(ctx, hint)
	if refusal.From(err) != nil {
		return nil, refusal.New(refusal.UnknownUser, "no one user has %.100q as their id, e-mail address or phone number; give their id", hint)
	}
	return user, err
}

func (o *Operations) describe(ctx context.Context, record *directory.Record) (User, error) {
	u := &record.User
	profile, err := records.Profile.Read(ctx, o.parts.Records, u.ID)
	if err != nil {
		return User{}, err
	}
	user := User{
		ID: u.ID, Name: u.Name, Email: u.Email, Phone: u.Phone, Groups: u.Groups, Source: record.Source,
		DisabledByAdmin: profile.Disabled, DisabledBySource: u.Disabled,
	}
	for i := range profile.Devices {
		user.Devices = append(user.Devices, *event.DeviceOf(&profile.Devices[i]))
	}
	return user, nil
}

// User returns one user with their devices.
func (o *Operations) User(ctx context.Context, id string) (User, error) {
	record, err := o.record(ctx, id)
	if err != nil {
		return User{}, err
	}
	return o.describe(ctx, record)
}

// Invite makes a user's one invitation, and tells them on their channels that it did.
func (o *Operations) Invite(ctx context.Context, by Actor, id string) (devices.Invitation, error) {
	if err := o.permit(ctx, by, "invite a user"); err != nil {
		return devices.Invitation{}, err
	}
	if _, err := o.record(ctx, id); err != nil {
		return devices.Invitation{}, err
	}
	return o.parts.Devices.Invite(ctx, id, by.name)
}

// Disable shuts a user out, whatever their source says, and cancels what they have open.
// A lookup webhook that is down does not stand in the way; known is then false.
func (o *Operations) Disable(ctx context.Context, by Actor, id string) (known bool, err error) {
	if err := o.permit(ctx, by, "disable a user"); err != nil {
		return false, err
	}
	if _, err = o.record(ctx, id); refusal.From(err) != nil {
		return false, err
	}
	return err == nil, o.parts.Service.SetDisabled(ctx, id, true, by.name)
}

// Enable undoes Disable. If the user's source disables them too, it then says so in a refusal.
func (o *Operations) Enable(ctx context.Context, by Actor, id string) error {
	if err := o.permit(ctx, by, "enable a user"); err != nil {
		return err
	}
	record, err := o.record(ctx, id)
	if err != nil {
		return err
	}
	if err := o.parts.Service.SetDisabled(ctx, id, false, by.name); err != nil || !record.User.Disabled {
		return err
	}
	return refusal.New(refusal.Conflict, "the user %q is still disabled by %s; enable them there too", id, record.Source.Origin())
}

// RemoveDevice takes a key away, with its sessions, and tells the user that it did.
func (o *Operations) RemoveDevice(ctx context.Context, by Actor, id, device string) error {
	if err := o.permit(ctx, by, "remove a device"); err != nil {
		return err
	}
	return o.parts.Devices.Remove(ctx, id, device, by.name)
}
