package web

import (
	"net/http"

	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/web/signin"
)

func (s *server) openLink(r *http.Request) (*opened, error) {
	secret := r.PathValue("secret")
	linked, err := s.Service.OpenLink(r.Context(), secret)
	if err != nil {
		return nil, err
	}
	if !shown(linked.Approval) {
		return nil, noSuchCard()
	}
	session, err := s.gate.Session(r)
	if err != nil {
		return nil, err
	}
	// Someone else's session neither helps nor hinders the link.
	if session != nil && session.User.ID != linked.Request.User {
		session = nil
	}
	return &opened{Approval: linked.Approval, now: linked.Now, route: "/a/" + secret, via: linked.Channel, linkApproves: linked.Approves, session: session}, nil
}

func noSuchCard() error {
	return refusal.New(refusal.NotFound, "no such request: check the link or the id; a finished one is kept only for the retention period")
}

func (s *server) showLink(w http.ResponseWriter, r *http.Request) error {
	o, err := s.openLink(r)
	if err != nil {
		return err
	}
	return s.show(w, r, o)
}

func (s *server) answerLink(w http.ResponseWriter, r *http.Request) error {
	o, err := s.openLink(r)
	if err != nil {
		return err
	}
	form, err := httpx.Form(r)
	if err != nil {
		return err
	}
	if signin.Begins(form) {
		return s.begin(w, r, o, form)
	}
	return s.answer(w, r, o, form)
}
