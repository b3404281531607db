package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/web/signin"
	"github.com/argseal/argseal/internal/web/site"
)

const revokeRoute = inboxRoute + "/revoke-permit"

// permitView is a permit that still covers calls.
type permitView struct{ approval.Permit }

// Left is how many more calls it covers.
func (v permitView) Left() string { return strconv.Itoa(v.Offer.Uses - v.Used) }

func (s *server) permitsOf(ctx context.Context, user string) (views []permitView, err error) {
	active, err := s.Service.Permits(ctx, user)
	for _, p := range slices.Backward(active) {
		views = append(views, permitView{p})
	}
	return views, err
}

// permitGrantedAt returns the permit that came with an approval, while it lasts.
func (s *server) permitGrantedAt(ctx context.Context, o *opened) (*permitView, error) {
	if !o.Permitted || o.Request.Approver() != o.Request.User {
		return nil, nil
	}
	views, err := s.permitsOf(ctx, o.Request.User)
	if i := slices.IndexFunc(views, func(v permitView) bool { return v.ID == o.ID }); i >= 0 {
		return &views[i], nil
	}
	return nil, err
}

func (s *server) revokePermit(w http.ResponseWriter, v *signin.Visit) error {
	if err := s.Service.RevokePermit(v.Context(), v.Session.User.ID, v.Fields.Get("id"), "user"); err != nil {
		return err
	}
	return s.Site.RedirectWith(w, inboxRoute, site.Done(v.Words.Text("pages.done.permit")))
}
