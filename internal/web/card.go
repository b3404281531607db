package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/web/site"
)

// standing is all on a card that can change while it is open.
type standing struct {
	*approval.Approval
	Phase site.Phase
	// Team and Permit are nil if the approval has none.
	Team   *teamView
	Permit *permitView
	// Suspect is set if the user has reported the client since this request was made.
	Suspect bool
}

func (s *server) standingOf(ctx context.Context, o *opened, words *locale.Catalog) (st standing, err error) {
	st = standing{Approval: o.Approval, Phase: site.PhaseOf(o.Approval), Team: teamOf(o.Approval, words)}
	if st.Permit, err = s.permitGrantedAt(ctx, o); err == nil && o.Open() {
		st.Suspect, err = s.Service.ReportedSince(ctx, o.Request)
	}
	return st, err
}

// Progress changes whenever the standing does, so that an open page knows to draw it again.
func (st standing) Progress() string {
	parts := []string{st.Phase.Name, strconv.FormatBool(st.Suspect), strconv.FormatBool(st.Open())}
	if st.Team != nil {
		parts = slices.Concat(parts, st.Team.Approved, st.Team.Needed, st.Team.Why)
	}
	if st.Permit != nil {
		parts = append(parts, st.Permit.Left())
	}
	return records.Fingerprint(parts...)
}

// Live reports whether anything can still change without the reader's doing.
func (st standing) Live() bool { return st.Open() || st.Phase.Name == "redeemed" || st.Permit != nil }

type cardView struct {
	standing
	Left timeLeft
	// Result is what the executor reported.
	Result []card.Field

	Action, Problem string
	Tokens          site.Tokens
	Way             way
	FirstPasskey    *site.Link
	// Withdrawal is the decision with which this page can take an approval back, if it can.
	Withdrawal approval.Decision
	// Reason is what was typed with an answer that was refused.
	Reason string
	// Elsewhere is set if the reader's own answer was not given on this page.
	Elsewhere bool
}

// HasReported reports whether the reader has said that they did not ask for this.
func (v cardView) HasReported() bool {
	return v.IsUser() && (v.Reported || v.Denial != nil && v.Denial.Reported)
}

// TookBack reports whether the reader has withdrawn a vote.
func (v cardView) TookBack() bool {
	own := v.Approval.Team.Find(v.Request.Approver())
	return own != nil && own.Withdrawals > 0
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
	st, err := s.standingOf(r.Context(), o, s.Site.Catalogs.For(o.Request.Card.Locale))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, struct {
		Status   approval.State `json:"status"`
		Phase    string         `json:"phase"`
		Progress string         `json:"progress"`
	}{o.State, st.Phase.Name, st.Progress()})
}

// draw writes the card, with why an answer was refused if one was.
func (s *server) draw(w http.ResponseWriter, r *http.Request, o *opened, refused *refusal.Error) (err error) {
	words := s.Site.Catalogs.For(o.Request.Card.Locale)
	page := site.Page{Template: "card-page", Words: words, Title: o.Request.Card.Title, State: string(o.State), Script: "card.js", Notice: o.notice}
	page.Tokens = s.Site.Tokens(o.Request.Approver(), "")
	if o.session != nil {
		page.Menu, page.Manifest, page.SignOut, page.Tokens.CSRF = menu(words, ""), manifestRoute, inboxRoute+"/sign-out", o.session.ID
	}
	view := cardView{
		Left: timeLeftOf(o.Approval, o.now), Action: o.route, Tokens: page.Tokens, FirstPasskey: s.gate.FirstPasskey,
		Withdrawal: o.withdrawal(), Reason: o.reason, Elsewhere: o.ownAnswer() != "" && !s.answeredHere(r, o, o.ownAnswer()),
	}
	if view.standing, err = s.standingOf(r.Context(), o, words); err != nil {
		return err
	}
	// Whoever else holds the link, such as an agent that reads the person's mail, learns only how the call ended.
	if o.session != nil || s.answeredHere(r, o, approval.Approve) {
		view.Result = site.Result(o.Outcome, words)
	}
	if !view.Phase.Unanswered() {
		page.Title = words.Text(view.Phase.Title()) + " · " + page.Title
	} else if view.Way, err = s.wayFor(r.Context(), o); err != nil {
		return err
	}
	if refused != nil {
		page.Status, view.Problem = httpx.Status(refused.Code), explain(words, refused.Code, o, view.Way)
	}
	return site.Render(w, s.pages, page, view)
}
