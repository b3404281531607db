package web

import (
	"net/http"
	"slices"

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
	return s.settle(w, v, "uninvited", s.Devices.Uninvite(v.Context(), v.Session.User.ID, "user"))
}

type deviceView struct {
	*person.Device
	Tokens site.Tokens
	// This is set for the passkey that is signed in, and Last for the user's only one.
	This, Last bool
	MaxName    int
}

// drawDevice leads back to the settings if the device has gone.
func (s *server) drawDevice(w http.ResponseWriter, v *signin.Visit, template, titleKey string) error {
	device := v.Session.Profile.Device(v.PathValue("id"))
	if device == nil {
		return s.Site.Redirect(w, settingsRoute)
	}
	another := slices.ContainsFunc(v.Session.Profile.Devices, func(d person.Device) bool { return d.Kind == person.Passkey && d.ID != device.ID })
	page := settingsPage(v, template, titleKey)
	return site.Render(w, s.pages, page, deviceView{device, page.Tokens, device.ID == v.Session.Device.ID, !another, devices.MaxNameLength})
}

func (s *server) confirmRemoval(w http.ResponseWriter, v *signin.Visit) error {
	return s.drawDevice(w, v, "removal", "pages.devices.remove")
}

func (s *server) removeDevice(w http.ResponseWriter, v *signin.Visit) error {
	return s.settle(w, v, "removed", s.Devices.Remove(v.Context(), v.Session.User.ID, v.PathValue("id"), "user"))
}

func (s *server) showName(w http.ResponseWriter, v *signin.Visit) error {
	return s.drawDevice(w, v, "renaming", "pages.devices.rename")
}

func (s *server) renameDevice(w http.ResponseWriter, v *signin.Visit) error {
	return s.settle(w, v, "renamed", s.Devices.Rename(v.Context(), v.Session.User.ID, v.PathValue("id"), v.Fields.Get("name")))
}
