package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/web/signin"
	"github.com/argseal/argseal/internal/web/site"
)

func (s *server) mountInbox(mux *http.ServeMux) {
	mux.Handle("GET "+inboxRoute, s.gate.Guard(s.showInbox))
	mux.Handle("GET "+inboxRoute+"/{$}", http.RedirectHandler(s.Site.Path(inboxRoute), http.StatusSeeOther))
	mux.Handle("GET "+approvalRoute("{id}"), s.gate.Guard(s.serveApproval))
	mux.Handle("POST "+approvalRoute("{id}"), s.gate.Guard(s.serveApproval))
	mux.Handle("POST "+permitsRoute+"/{id}", s.gate.Guard(s.revokePermit))
	mux.Handle("GET "+manifestRoute, httpx.Handler(s.manifest).Serve(s.Site.Log))
}

func approvalRoute(id string) string { return inboxRoute + "/approvals/" + id }

func menu(words *locale.Catalog, current string) []site.Link {
	return []site.Link{
		{Route: inboxRoute, Text: words.Text("pages.inbox.title"), Current: current == inboxRoute},
		{Route: settingsRoute, Text: words.Text("pages.settings.title"), Current: current == settingsRoute},
	}
}

// approvalsOf returns the approvals that wait for a person, and up to most of
// the others that concern them, newest first.
func (s *server) approvalsOf(ctx context.Context, account devices.Account, most int) (pending, past []*approval.Approval, now time.Time, err error) {
	const lookAtMost = 5000
	if now, err = s.Records.Now(ctx); err != nil {
		return nil, nil, now, err
	}
	id := account.User.ID
	all, err := s.Service.Received(ctx, id)
	if err != nil {
		return nil, nil, now, err
	}
	// Their own are read past most for as long as one could still be pending.
	looked, own, oldestPending := 0, 0, now.Add(-s.Site.Config.LongestExpiry)
	err = s.Service.EachOf(ctx, id, func(a *approval.Approval) (bool, error) {
		if shown(a) && owns(account, a) {
			if all = append(all, a.For(id)); a.State != approval.Pending {
				own++
			}
		}
		looked++
		return looked < lookAtMost && (own < most || a.Request.Created.After(oldestPending)), nil
	})
	slices.SortFunc(all, func(a, b *approval.Approval) int { return strings.Compare(b.ID, a.ID) })
	for _, a := range all {
		switch {
		case site.PhaseOf(a).Name == "pending":
			pending = append(pending, a)
		case len(past) < most || most > 0 && a.Open():
			past = append(past, a)
		}
	}
	return pending, past, now, err
}

// approvalOf returns an approval that concerns a person. Any other does not exist for them.
func (s *server) approvalOf(ctx context.Context, account devices.Account, id string) (*approval.Approval, time.Time, error) {
	a, now, err := s.Service.GetAs(ctx, account.User.ID, id)
	if refusal.From(err) != nil || err == nil && (!owns(account, a) || !shown(a)) {
		return nil, now, noSuchCard()
	}
	return a, now, err
}

type row struct {
	*approval.Approval
	Route string
	Phase site.Phase
	Left  timeLeft
}

type inboxView struct {
	Pending, Past []row
	Enrolled      bool
	Permits       []permitView
	CSRF          string
}

func (s *server) showInbox(w http.ResponseWriter, v *signin.Visit) error {
	const mostPast = 50
	pending, past, now, err := s.approvalsOf(v.Context(), v.Session.Account, mostPast)
	if err != nil {
		return err
	}
	permits, err := s.permitsOf(v.Context(), v.Session.User.ID)
	if err != nil {
		return err
	}
	rows := func(approvals []*approval.Approval) (list []row) {
		for _, a := range approvals {
			list = append(list, row{a, approvalRoute(a.ID), site.PhaseOf(a), timeLeftOf(a, now)})
		}
		return list
	}
	page := v.Page("inbox", v.Words.Text("pages.inbox.title"))
	page.Menu, page.Script = menu(v.Words, inboxRoute), "inbox.js"
	return site.Render(w, s.pages, page, inboxView{rows(pending), rows(past), v.URL.Query().Get("done") == "enrolled", permits, v.Session.ID})
}

func (s *server) serveApproval(w http.ResponseWriter, v *signin.Visit) error {
	a, now, err := s.approvalOf(v.Context(), v.Session.Account, v.PathValue("id"))
	if err != nil {
		return err
	}
	o := &opened{Approval: a, now: now, route: approvalRoute(a.ID), via: approval.ViaInbox, session: v.Session}
	switch {
	case v.Method != http.MethodPost:
		return s.show(w, v.Request, o)
	case signin.Begins(v.Fields):
		return s.begin(w, v.Request, o, v.Fields)
	}
	return s.answer(w, v.Request, o, v.Fields)
}

type manifestIcon struct {
	Source  string `json:"src"`
	Sizes   string `json:"sizes"`
	Type    string `json:"type"`
	Purpose string `json:"purpose"`
}

// manifest lets the inbox be installed. Its scope takes in the cards' links,
// so that a notification opens in the installed app.
func (s *server) manifest(w http.ResponseWriter, _ *http.Request) error {
	var icons []manifestIcon
	for _, size := range site.IconSizes() {
		side := strconv.Itoa(size)
		icons = append(icons, manifestIcon{s.Site.Path(site.IconRoute(size)), side + "x" + side, "image/png", "any maskable"})
	}
	return httpx.JSON(w, http.StatusOK, struct {
		Name    string         `json:"name"`
		Start   string         `json:"start_url"`
		Scope   string         `json:"scope"`
		Display string         `json:"display"`
		Icons   []manifestIcon `json:"icons"`
	}{s.Site.Config.Site.Name, s.Site.Path(inboxRoute), s.Site.Path("/"), "standalone", icons})
}
