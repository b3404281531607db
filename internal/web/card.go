package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/internal/web/site"
)

// way is how this browser can approve a pending card, or why it cannot.
type way string

const (
	byLink    way = "link"
	bySession way = "session"
	byPasskey way = "passkey"
	// The wording of the rest is at pages.way.NAME.
	byApp       way = "app"
	byOthers    way = "others"
	byVoice     way = "voice"
	keyTooNew   way = "too_new"
	noKey       way = "no_key"
	linkEnded   way = "link_ended"
	badLocation way = "address"
)

type cardView struct {
	*approval.Approval
	Phase site.Phase
	Left  timeLeft
	// Result is what the executor reported.
	Result []card.Field

	Action, CSRF, Problem string
	Way                   way
	FirstPasskey          *site.Link
	// Withdrawal is the decision with which this page can take an approval back, if it can.
	Withdrawal approval.Decision
	// Team and Permit are nil if the approval has none.
	Team   *teamView
	Permit *permitView
	// Reason is what was typed with an answer that was refused.
	Reason   string
	Reported bool
}

// Approves reports whether the page has an Approve button.
func (v cardView) Approves() bool { return v.Way == byLink || v.Way == bySession || v.Way == byPasskey }

// IsUser reports whether the reader is the one on whose behalf the agent acts.
func (v cardView) IsUser() bool { return v.Request.Approver() == v.Request.User }

// MayLift reports whether the reader's own denial still keeps the agent from asking again.
func (v cardView) MayLift() bool {
	return v.Denial != nil && v.Denial.By == v.Request.Approver() && !v.Denial.Lifted && !v.Denial.Reported && v.Request.Call != nil
}

func (o *opened) withdrawal() approval.Decision {
	switch {
	case !o.Open():
	case o.AssuranceOf(o.Request.Approver()) != nil:
		return approval.Withdraw
	case o.State != approval.Pending && o.via == approval.ViaInbox:
		return approval.Deny
	}
	return ""
}

type timeLeft struct{ Seconds int }

func timeLeftOf(a *approval.Approval, now time.Time) timeLeft {
	return timeLeft{int(max(0, a.Request.Expires.Sub(now).Round(time.Second).Seconds()))}
}

func (t timeLeft) String() string {
	if t.Seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", t.Seconds/3600, t.Seconds/60%60, t.Seconds%60)
	}
	return fmt.Sprintf("%d:%02d", t.Seconds/60, t.Seconds%60)
}

// show answers a GET: with the card, or for its script with where it stands.
func (s *server) show(w http.ResponseWriter, r *http.Request, o *opened) error {
	if !site.WantsJSON(r) {
		return s.draw(w, r, o, nil)
	}
	return httpx.JSON(w, http.StatusOK, struct {
		Status   approval.State `json:"status"`
		Phase    string         `json:"phase"`
		Progress string         `json:"progress,omitzero"`
	}{o.State, site.PhaseOf(o.Approval).Name, teamOf(o.Approval, s.Site.Catalogs.For(o.Request.Card.Locale)).Progress()})
}

// draw writes the card, with why an answer was refused if one was.
func (s *server) draw(w http.ResponseWriter, r *http.Request, o *opened, refused *refusal.Error) (err error) {
	words := s.Site.Catalogs.For(o.Request.Card.Locale)
	page := site.Page{Template: "card-page", Words: words, Title: o.Request.Card.Title, State: string(o.State), Script: "card.js"}
	view := cardView{
		Approval: o.Approval, Phase: site.PhaseOf(o.Approval), Left: timeLeftOf(o.Approval, o.now),
		Action: o.route, FirstPasskey: s.gate.FirstPasskey, Reported: o.Denial != nil && o.Denial.Reported && o.Denial.By == o.Request.Approver(),
	}
	if s.seesResult(r, o) {
		view.Result = site.Result(o.Outcome, words)
	}
	if !view.Phase.Unanswered() {
		page.Title = words.Text(view.Phase.Title()) + " · " + page.Title
	} else if view.Way, err = s.wayFor(r.Context(), o); err != nil {
		return err
	}
	if o.session != nil {
		page.Menu, page.Manifest, view.CSRF = menu(words, ""), manifestRoute, o.session.ID
		page.SignOut, page.CSRF = inboxRoute+"/sign-out", o.session.ID
	}
	view.Team, view.Withdrawal, view.Reason = teamOf(o.Approval, words), o.withdrawal(), o.reason
	if view.Permit, err = s.permitGrantedAt(r.Context(), o); err != nil {
		return err
	}
	if refused != nil {
		page.Status, view.Problem = httpx.Status(refused.Code), explain(words, refused.Code, o.Approval)
	}
	return site.Render(w, s.pages, page, view)
}

func (s *server) wayFor(ctx context.Context, o *opened) (way, error) {
	profile, err := records.Profile.Read(ctx, s.Records, o.Request.Approver())
	if err != nil {
		return "", err
	}
	keys, linkWouldDo := profile.Devices, o.wouldApprove(nil)
	switch {
	case o.Request.Needs.Tier < tier.Tap:
		return byVoice, nil
	case !o.Asks(o.Request.Approver()):
		return byOthers, nil
	case linkWouldDo && profile.TrustsLink(o.AskedAt()):
		return byLink, nil
	case o.session != nil && o.wouldApprove(o.session):
		return bySession, nil
	}
	passkeysWork := s.Devices.PasskeysWork()
	switch {
	case passkeysWork && len(devices.Able(keys, person.Passkey, o.Request)) > 0:
		return byPasskey, nil
	case len(devices.Able(keys, person.DeviceKey, o.Request)) > 0:
		return byApp, nil
	case linkWouldDo:
		return linkEnded, nil
	case !passkeysWork:
		return badLocation, nil
	case len(keys) > 0 && keys[len(keys)-1].Enrolled.After(o.Request.Created):
		return keyTooNew, nil
	}
	return noKey, nil
}

var problems = map[refusal.Code]string{
	refusal.NotPending:        "pages.problem.late",
	refusal.CardMismatch:      "pages.problem.other_card",
	refusal.NeedsDevice:       "pages.problem.needs_key",
	refusal.NeedsVerification: "pages.problem.needs_check",
	refusal.DeviceRefused:     "pages.problem.check_failed",
	refusal.Forbidden:         "pages.problem.not_yours",
	refusal.InvalidRequest:    "pages.problem.unreadable",
	refusal.WrongCode:         "pages.problem.wrong_code",
}

// explain puts a refusal in the person's language. Where the refused answer
// ended the approval, the page's verdict says it all.
func explain(words *locale.Catalog, code refusal.Code, a *approval.Approval) string {
	if a.State != approval.Pending && code != refusal.NotPending {
		return ""
	}
	tries := approval.MaxFailedChecks - a.FailedChecks
	if code == refusal.WrongCode {
		tries = approval.MaxWrongCodes - a.WrongCodes
	}
	return words.Text(cmp.Or(problems[code], "pages.refused.text"), "tries", strconv.Itoa(tries))
}
