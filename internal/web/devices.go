package web

import (
	"net/http"

	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/internal/web/signin"
	"github.com/argseal/argseal/internal/web/site"
)

const (
	invitationRoute = settingsRoute + "/invitation"
	deviceRoute     = settingsRoute + "/devices/{id}"
)

func (s *server) inviteAnother(w http.ResponseWriter, v *signin.Visit) error {
	invitation, err := s.Devices.InviteAnother(v.Context(), v.Session)
	if err != nil {
		return err
	}
	v.KeepInvitation(w, invitation)
	return s.Site.Redirect(w, invitationRoute)
}

func (s *server) showInvitation(w http.ResponseWriter, v *signin.Visit) error {
	invitation, err := s.Devices.Outstanding(v.Context(), v.Session.User.ID, v.KeptInvitation())
	if err != nil {
		return err
	}
	if invitation == nil || invitation.URL == "" {
		return s.Site.Redirect(w, settingsRoute)
	}
	return site.Render(w, s.pages, settingsPage(v, "invitation", "pages.devices.add"), invitation)
}

func (s *server) uninvite(w http.ResponseWriter, v *signin.Visit) error {
	return s.returnToSettings(w, v, "uninvited", s.Devices.Uninvite(v.Context(), v.Session.User.ID, "user"))
}

type deviceView struct {
	*person.Device
	Tokens site.Tokens
	// This is set for the passkey that is signed in, and Last for the user's only one.
	This, Last bool
	MaxName    int
	// Remaining names all else that can approve for the user.
	Remaining []string
}

// drawDevice leads back to the settings if the device has gone.
func (s *server) drawDevice(w http.ResponseWriter, v *signin.Visit, template, titleKey string) error {
	device := v.Session.Profile.Device(v.PathValue("id"))
	if device == nil {
		return s.Site.Redirect(w, settingsRoute)
	}
	page := settingsPage(v, template, titleKey)
	view := deviceView{
		Device: device, Tokens: page.Tokens, MaxName: devices.MaxNameLength,
		This: device.ID == v.Session.Device.ID, Last: device.Kind == person.Passkey,
	}
	for _, other := range v.Session.Profile.Devices {
		switch {
		case other.ID == device.ID:
		case other.Kind == person.Pairing:
			view.Remaining = append(view.Remaining, v.Words.Text("pages.devices.by_channel", "channel", other.Name))
		default:
			kind := v.Words.Text("pages.devices." + string(other.Kind))
			view.Remaining = append(view.Remaining, other.Name+" · "+kind)
			view.Last = view.Last && other.Kind != person.Passkey
		}
	}
	for _, name := range s.Channels.ApprovingChannels(v.Session.User, v.Session.Profile) {
		view.Remaining = append(view.Remaining,
			v.Words.Text("pages.devices.by_channel", "channel", channelLabel(v.Words, name)))
	}
	return site.Render(w, s.pages, page, view)
}

func (s *server) confirmRemoval(w http.ResponseWriter, v *signin.Visit) error {
	return s.drawDevice(w, v, "removal", "pages.devices.remove")
}

func (s *server) removeDevice(w http.ResponseWriter, v *signin.Visit) error {
	return s.returnToSettings(w, v,
		"removed", s.Devices.Remove(v.Context(), v.Session.User.ID, v.PathValue("id"), "user"))
}

func (s *server) showName(w http.ResponseWriter, v *signin.Visit) error {
	return s.drawDevice(w, v, "renaming", "pages.devices.rename")
}

func (s *server) renameDevice(w http.ResponseWriter, v *signin.Visit) error {
	err := s.Devices.Rename(v.Context(), v.Session.User.ID, v.PathValue("id"), v.Fields.Get("name"), "user")
	return s.returnToSettings(w, v, "renamed", err)
}
