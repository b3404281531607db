package console

import (
	"cmp"

	"github.com/argseal/argseal/internal/admin"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/web/site"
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
	}{page, query.Get("q"), nextPageURL(v, "after", page.Next), int64(page.Total), s.Site.Config.Lookup != nil})
}

func userID(v *visit) string { return v.URL.Query().Get("id") }

func (s *server) showUser(v *visit) error {
	const latest = 10
	account, err := s.Admin.Account(v.Context(), userID(v), v.KeptInvitationOf(userID(v)))
	if err != nil {
		return err
	}
	recent, err := s.Admin.Latest(v.Context(), account.ID, latest)
	if err != nil {
		return err
	}
	answered, err := s.Admin.Answered(v.Context(), account.ID, latest)
	if err != nil {
		return err
	}
	return draw(v, "user", card.Visible(cmp.Or(account.Name, account.ID)), struct {
		admin.Account
		Recent, Answered []admin.Summary
	}{account, recent, answered})
}

func (s *server) invite(v *visit) error {
	invitation, err := s.Admin.Invite(v.Context(), v.by, userID(v))
	if err != nil {
		return v.orShow(err, s.showUser)
	}
	v.KeepInvitationOf(v.w, userID(v), invitation)
	return s.Site.Redirect(v.w, site.PageOf(v.Request))
}

func (s *server) uninvite(v *visit) error {
	return s.finishAction(v, s.Admin.Uninvite(v.Context(), v.by, userID(v)), s.showUser, "The invitation is revoked.")
}

func (s *server) disable(v *visit) error {
	_, err := s.Admin.Disable(v.Context(), v.by, userID(v))
	return s.finishAction(v, err, s.showUser, "The user is disabled, and what they had open is cancelled.")
}

func (s *server) enable(v *visit) error {
	return s.finishAction(v, s.Admin.Enable(v.Context(), v.by, userID(v)), s.showUser, "The user is enabled.")
}

func (s *server) removeDevice(v *visit) error {
	err := s.Admin.RemoveDevice(v.Context(), v.by, userID(v), v.Fields.Get("device"))
	return s.finishAction(v, err, s.showUser, "The device is removed, and can approve nothing more.")
}

func (s *server) renameDevice(v *visit) error {
	err := s.Admin.RenameDevice(v.Context(), v.by, userID(v), v.Fields.Get("device"), v.Fields.Get("name"))
	return s.finishAction(v, err, s.showUser, "The name is saved.")
}

func (s *server) revokePermit(v *visit) error {
	overlapped, err := s.Admin.RevokePermit(v.Context(), v.by, userID(v), v.Fields.Get("permit"))
	if overlapped {
		return s.finishAction(v, err, s.showUser,
			"The permit is revoked. Another of the user's permits may still allow such calls.")
	}
	return s.finishAction(v, err, s.showUser, "The permit is revoked. Such calls are put to the user again.")
}
