package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/web/signin"
)

const permitsRoute = inboxRoute + "/permits"

// permitView is a permit that still covers calls.
type permitView struct {
	approval.Permit
	// Action is where its Revoke button posts.
	Action string
}

// Left is how many more calls it covers.
func (v permitView) Left() string { return strconv.Itoa(v.Offer.Uses - v.Used) }

func (s *server) permitsOf(ctx context.Context, user string) (views []permitView, err error) {
	active, err := s.Service.Permits(ctx, user)
	for _, p := range slices.Backward(active) {
		views = append(views, permitView{p, permitsRoute + "/" + p.ID})
	}
	return views, err
}

// permitGrantedAt returns the permit that came with an approval, while it lasts.
func (s *server) permitGrantedAt(ctx context.Context, o *opened) (*permitView, error) {
	if !o.Permitted {
		return nil, nil
	}
	views, err := s.permitsOf(ctx, o.Request.User)
	if i := slices.IndexFunc(views, func(v permitView) bool { return v.ID == o.ID }); i >= 0 {
		views[i].Action = o.route
		return &views[i], nil
	}
	return nil, err
}

func (s *server) revokePermit(w http.ResponseWriter, v *signin.Visit) error {
	if err := s.Service.RevokePermit(v.Context(), v.Session.User.ID, v.PathValue("id"), "user"); err != nil {
		return err
	}
	return s.Site.Redirect(w, inboxRoute)
}
