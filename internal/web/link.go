package web

import (
	"crypto/subtle"
	"net/http"

	"github.com/argseal/argseal/internal/approval"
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

// ownAnswer returns the reader's last word, as approve or deny, or "" if they have given none.
func (o *opened) ownAnswer() approval.Decision {
	switch reader := o.Request.Approver(); {
	case o.Denial != nil && o.Denial.By == reader:
		return approval.Deny
	case o.AssuranceOf(reader) != nil:
		return approval.Approve
	}
	return ""
}

// answeredCookie marks the browser that gave an answer on a card's page. It is
// sent to that page alone, also when a message is opened from another site.
func (s *server) answeredCookie(o *opened, answer approval.Decision) *http.Cookie {
	cookie := s.Site.Cookie("answered", s.Devices.AnswerMark(o.ID+" "+string(answer)), s.Site.Config.Retention+s.Site.Config.LongestExpiry)
	cookie.Name, cookie.Path, cookie.SameSite = "argseal-answered", s.Site.Path(o.route), http.SameSiteLaxMode
	return cookie
}

func (s *server) answeredHere(r *http.Request, o *opened, answer approval.Decision) bool {
	sent, err := r.Cookie("argseal-answered")
	return err == nil && subtle.ConstantTimeCompare([]byte(sent.Value), []byte(s.answeredCookie(o, answer).Value)) == 1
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
