package web

import (
	"cmp"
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

// Pages and apps send these notices in the parameter that otherwise holds a decision.
const (
	// noticeSeen says that the card is on the screen.
	noticeSeen = "seen"
	// noticeFailed says that the device's own check of its holder did not pass.
	noticeFailed = "failed"
)

// opened is an approval, and the way by which a browser came to it.
type opened struct {
	*approval.Approval
	now time.Time
	// route is the card's page, and via is its channel or the inbox.
	route, via   string
	linkApproves bool
	// session is nil unless the approver is signed in.
	session *devices.Session
	notice  site.Notice
	// What was typed, and the id of the key that signed, are kept for the page that explains a refused answer.
	reason, code, signer string
}

// shown reports whether a person may ever see the approval.
func shown(a *approval.Approval) bool { return a.Request.Card != nil && !a.Request.Decoy }

// owns reports whether an approval is put to this very person, and not of an earlier holder of their id.
func owns(account devices.Account, a *approval.Approval) bool {
	return a.Request.Approver() == account.User.ID && account.Profile.HeldAt(a.PromptedAt())
}

// wouldApprove asks the rules whether the link and session, if not nil, are
// enough without a signature. It only picks what the page offers.
func (o *opened) wouldApprove(session *devices.Session) bool {
	means, setting := approval.Means{Via: o.via}, approval.Setting{Now: o.now, LinkApproves: o.linkApproves}
	if session != nil {
		means.Proof, setting.Device = session.Proof(), session.Device
	}
	_, err := o.Request.Assure(means, setting)
	return err == nil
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

func viewOf(r *http.Request, a *approval.Approval, via, cardDigest string) approval.View {
	const longestAgent = 256
	agent := r.UserAgent()
	return approval.View{Approver: a.Request.Approver(), Card: cardDigest, Via: via, UserAgent: agent[:min(len(agent), longestAgent)], Address: httpx.RemoteHost(r)}
}

type answered struct {
	Status approval.State `json:"status"`
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, o *opened, form url.Values) error {
	a, err := s.apply(w, r, o, form)
	switch refused := refusal.From(err); {
	case refused != nil && a != nil && !site.WantsJSON(r):
		o.Approval, o.reason = a, form.Get("reason")
		return s.draw(w, r, o, refused)
	case err != nil:
		return err
	case site.WantsJSON(r):
		return httpx.JSON(w, http.StatusOK, answered{a.State})
	}
	return s.Site.Redirect(w, o.route)
}

func (s *server) apply(w http.ResponseWriter, r *http.Request, o *opened, form url.Values) (*approval.Approval, error) {
	ctx, view := r.Context(), viewOf(r, o.Approval, o.via, form.Get("card"))
	switch {
	case form.Get("decision") == noticeSeen:
		return s.Service.See(ctx, o.ID, view)
	case form.Get("action") == "ask_again":
		return s.Service.LiftDenial(ctx, o.ID, view)
	case form.Get("action") == "revoke":
		return o.Approval, s.Service.RevokePermit(ctx, view.Approver, o.ID, "user")
	}
	o.code = tidyCode(form.Get("code"))
	answer := view.Answer(approval.Decision(form.Get("decision")), o.code)
	// A button has one name and one value, so the permit's button puts its own in the address.
	answer.Reason, answer.Permit = form.Get("reason"), cmp.Or(form.Get("permit"), r.URL.Query().Get("permit")) == "yes"
	if o.session != nil && signin.Vouches(r, form, o.session) {
		answer.Proof = o.session.Proof()
	}
	switch {
	case answer.Decision != approval.Approve:
	case form.Get("step") == noticeFailed:
		return s.failCheck(ctx, o.ID, view, refusal.New(refusal.DeviceRefused, "the passkey check failed or was dismissed"))
	case form.Get("credential") != "":
		proof, err := s.Devices.PasskeyProof(ctx, o.Approval, signin.Response(form))
		if err != nil {
			return s.failCheck(ctx, o.ID, view, err)
		}
		answer.Proof, o.signer = proof, proof.Device
	}
	a, err := s.Service.Decide(ctx, o.ID, answer)
	if err != nil {
		return a, err
	}
	if o.Approval = a; !site.WantsJSON(r) && o.ownAnswer() != "" && (answer.Decision == approval.Approve) == (o.ownAnswer() == approval.Approve) {
		http.SetCookie(w, s.answeredCookie(o, o.ownAnswer()))
	}
	// The cookie lets a later card's max_age be met.
	if session := devices.SessionAfter(answer.Proof, a.AssuranceOf(view.Approver)); session != nil {
		return a, s.gate.Start(w, r, session)
	}
	return a, nil
}

// failCheck counts a refused signature against the approval. An outage counts for nothing.
func (s *server) failCheck(ctx context.Context, id string, view approval.View, why error) (*approval.Approval, error) {
	if refusal.From(why) == nil {
		return nil, why
	}
	a, err := s.Service.FailCheck(ctx, id, view, why.Error())
	if err != nil {
		return a, err
	}
	return a, why
}
