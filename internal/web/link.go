package web

import (
	"crypto/subtle"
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
	if session != nil && !owns(session.Account, linked.Approval) {
		session = nil
	}
	return &opened{Approval: linked.Approval, now: linked.Now, route: "/a/" + secret, via: linked.Channel, linkApproves: linked.Approves, session: session}, nil
}

// answeredCookie marks the browser that approved by a link. It is sent with
// that link alone, also when a message is opened from another site.
func (s *server) answeredCookie(o *opened) *http.Cookie {
	cookie := s.gate.Cookie("answered", s.Devices.AnswerMark(o.ID), s.Site.Config.Retention+s.Site.Config.LongestExpiry)
	cookie.Name, cookie.Path, cookie.SameSite = "argseal-answered", s.Site.Path(o.route), http.SameSiteLaxMode
	return cookie
}

// seesResult reports whether the browser is the approver's. Whoever else holds
// the link, such as an agent that reads their mail, learns only how the call ended.
func (s *server) seesResult(r *http.Request, o *opened) bool {
	if o.session != nil {
		return true
	}
	want := s.answeredCookie(o)
	sent, err := r.Cookie(want.Name)
	return err == nil && subtle.ConstantTimeCompare([]byte(sent.Value), []byte(want.Value)) == 1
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
