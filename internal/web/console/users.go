package console

import (
	"cmp"
	"net/url"

	"github.com/argseal/argseal/internal/admin"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/user/devices"
)

func (s *server) showUsers(v *visit) error {
	query := v.URL.Query()
	page, err := s.Admin.Users(v.Context(), query.Get("q"), query.Get("after"))
	if err != nil {
		return err
	}
	return draw(v, "users", "Users", struct {
		admin.UserPage
		Query, More string
		Count       int64
		Lookup      bool
	}{page, query.Get("q"), onward(v, "after", page.Next), int64(page.Total), s.Site.Config.Lookup != nil})
}

func userID(v *visit) string { return v.URL.Query().Get("id") }

func (s *server) showUser(v *visit) error { return s.drawUser(v, nil) }

func (s *server) drawUser(v *visit, invitation *devices.Invitation) error {
	const latest = 10
	user, err := s.Admin.User(v.Context(), userID(v))
	if err != nil {
		return err
	}
	recent, err := s.Admin.Latest(v.Context(), user.ID, latest)
	if err != nil {
		return err
	}
	return draw(v, "user", card.Visible(cmp.Or(user.Name, user.ID)), struct {
		admin.User
		Invitation *devices.Invitation
		Recent     []admin.Summary
	}{user, invitation, recent})
}

func (s *server) invite(v *visit) error {
	invitation, err := s.Admin.Invite(v.Context(), v.by, userID(v))
	if err != nil {
		return v.orShow(err, s.showUser)
	}
	return s.drawUser(v, &invitation)
}

func (s *server) settleUser(v *visit, err error, done string) error {
	return s.settle(v, err, s.showUser, userRoute+"?id="+url.QueryEscape(userID(v)), done)
}

func (s *server) disable(v *visit) error {
	_, err := s.Admin.Disable(v.Context(), v.by, userID(v))
	return s.settleUser(v, err, "disabled")
}

func (s *server) enable(v *visit) error {
	return s.settleUser(v, s.Admin.Enable(v.Context(), v.by, userID(v)), "enabled")
}

func (s *server) removeDevice(v *visit) error {
	return s.settleUser(v, s.Admin.RemoveDevice(v.Context(), v.by, userID(v), v.Fields.Get("device")), "removed")
}
