package web

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/web/signin"
	"github.com/argseal/argseal/internal/web/site"
)

// seen is what a page or an app sends in place of a decision once the card is on the screen.
const seen approval.Decision = "seen"

// opened is an approval, and the way by which a browser came to it.
type opened struct {
	*approval.Approval
	now time.Time
	// route is the card's page, and via is its channel or the inbox.
	route, via   string
	linkApproves bool
	// session is nil unless the approver is signed in.
	session *devices.Session
}

// shown reports whether a person may ever see the approval.
func shown(a *approval.Approval) bool { return a.Request.Card != nil && !a.Request.Decoy }

// wouldApprove asks the rules whether the link and session, if not nil, are
// enough without a signature. It only picks what the page offers.
func (o *opened) wouldApprove(session *devices.Session) bool {
	const anyCode = "0"
	answer := &approval.Answer{Decision: approval.Approve, Card: o.Request.CardDigest, Via: o.via, Code: anyCode}
	setting := approval.Setting{Now: o.now, LinkApproves: o.linkApproves, Code: anyCode}
	if session != nil {
		answer.Proof, setting.Device = session.Proof(), session.Device
	}
	grant, _ := o.Judge(answer, setting)
	return grant != nil
}

// begin tells the page's script what to sign, or that its cookie will do. A
// page that was opened from another site came without the cookie, and so
// without the token that lets a form use it.
func (s *server) begin(w http.ResponseWriter, r *http.Request, o *opened, form url.Values) error {
	if err := o.Answerable(form.Get("card")); err != nil {
		return err
	}
	if o.session != nil && o.wouldApprove(o.session) {
		return httpx.JSON(w, http.StatusOK, struct {
			CSRF string `json:"csrf"`
		}{o.session.ID})
	}
	ceremony, err := s.Devices.BeginApproval(r.Context(), o.Approval, o.now)
	return signin.Offer(w, ceremony, err)
}

func newAnswer(r *http.Request, via string, decision approval.Decision, cardDigest, code string) *approval.Answer {
	const longestAgent = 256
	agent := r.UserAgent()
	return &approval.Answer{
		Decision: decision, Card: cardDigest, Code: code, Via: via,
		UserAgent: agent[:min(len(agent), longestAgent)], Address: httpx.RemoteHost(r),
	}
}

type answered struct {
	Status approval.State `json:"status"`
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, o *opened, form url.Values) error {
	answer := newAnswer(r, o.via, approval.Decision(form.Get("decision")), form.Get("card"), westernDigits(form.Get("code")))
	if o.session != nil && signin.Vouches(r, form, o.session) {
		answer.Proof = o.session.Proof()
	}
	a, err := s.apply(r.Context(), o.Approval, answer, form)
	if err == nil {
		err = s.rememberCheck(w, r, answer.Proof, a.Assurance)
	}
	switch refused := refusal.From(err); {
	case refused != nil && a != nil && !site.WantsJSON(r):
		o.Approval = a
		return s.draw(w, r, o, refused)
	case err != nil:
		return err
	case site.WantsJSON(r):
		return httpx.JSON(w, http.StatusOK, answered{a.State})
	case answer.Decision == approval.Report:
		return s.Site.Redirect(w, o.route+"?reported")
	}
	return s.Site.Redirect(w, o.route)
}

func (s *server) apply(ctx context.Context, a *approval.Approval, answer *approval.Answer, form url.Values) (*approval.Approval, error) {
	switch {
	case answer.Decision == seen:
		return s.Service.See(ctx, a.ID, answer)
	case answer.Decision != approval.Approve:
	case form.Get("step") == "failed":
		return s.failCheck(ctx, a, answer, refusal.New(refusal.DeviceRefused, "the passkey check failed or was dismissed"))
	case form.Get("credential") != "":
		proof, err := s.Devices.PasskeyProof(ctx, a, signin.Response(form))
		if err != nil {
			return s.failCheck(ctx, a, answer, err)
		}
		answer.Proof = proof
	}
	return s.Service.Decide(ctx, a.ID, answer)
}

// failCheck counts a refused signature against the approval. An outage counts for nothing.
func (s *server) failCheck(ctx context.Context, a *approval.Approval, answer *approval.Answer, why error) (*approval.Approval, error) {
	if refusal.From(why) == nil {
		return nil, why
	}
	answer.Proof = nil
	a, err := s.Service.FailCheck(ctx, a.ID, answer, why.Error())
	if err != nil {
		return a, err
	}
	return a, why
}

// rememberCheck sets the cookie by which a later card's max_age is met.
func (s *server) rememberCheck(w http.ResponseWriter, r *http.Request, proof *approval.Proof, grant *approval.Assurance) error {
	if session := devices.SessionAfter(proof, grant); session != nil {
		return s.gate.Start(w, r, session)
	}
	return nil
}
