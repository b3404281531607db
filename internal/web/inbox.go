package web

import (
	"context"
	"net/http"
	"slices"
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
	mux.Handle("GET "+approvalRoute("{id}"), s.gate.Guard(s.serveApproval))
	mux.Handle("POST "+approvalRoute("{id}"), s.gate.Guard(s.serveApproval))
	s.Site.MountAction(mux, revokeRoute, s.gate.Guard(s.revokePermit))
	mux.Handle("GET "+manifestRoute, httpx.Handler(s.manifest).Serve(s.Site.Log))
}

func approvalRoute(id string) string { return inboxRoute + "/approvals/" + id }

func menu(words *locale.Catalog, current string) []site.Link {
	return []site.Link{
		{Route: inboxRoute, Text: words.Text("pages.inbox.title"), Current: current == inboxRoute},
		{Route: settingsRoute, Text: words.Text("pages.settings.title"), Current: current == settingsRoute},
	}
}

// listing is the approvals that concern a person, each list newest first.
type listing struct {
	// pending wait for the person. open do not, but can still be stopped. past have ended.
	pending, open, past []*approval.Approval
	// cut is set if there are older ones than past has.
	cut bool
	now time.Time
}

// approvalsOf returns all that is open for a person, and up to most of those
// that have ended and, unless before is "", have an earlier id.
func (s *server) approvalsOf(ctx context.Context, account devices.Account, before string, most int) (l listing, err error) {
	const lookAtMost = 5000
	if l.now, err = s.Records.Now(ctx); err != nil {
		return l, err
	}
	id, cfg := account.User.ID, s.Site.Config
	all, err := s.Service.Received(ctx, id)
	if err != nil {
		return l, err
	}
	isPast := func(a *approval.Approval) bool { return !a.Open() && (before == "" || a.ID < before) }
	// Their own are read past most for as long as one could still be open.
	looked, past, oldestOpen := 0, 0, l.now.Add(-cfg.LongestExpiry-2*cfg.TokenTTL)
	err = s.Service.EachOf(ctx, id, func(a *approval.Approval) (bool, error) {
		if shown(a) && owns(account, a) {
			if all = append(all, a.For(id)); isPast(a) {
				past++
			}
		}
		looked++
		l.cut = looked == lookAtMost
		return !l.cut && (past <= most || a.Request.Created.After(oldestOpen)), nil
	})
	slices.SortFunc(all, func(a, b *approval.Approval) int { return strings.Compare(b.ID, a.ID) })
	for _, a := range all {
		switch {
		case site.PhaseOf(a).Name == "pending":
			l.pending = append(l.pending, a)
		case a.Open():
			l.open = append(l.open, a)
		case !isPast(a):
		case len(l.past) < most:
			l.past = append(l.past, a)
		default:
			l.cut = true
		}
	}
	return l, err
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
	Pending, Open, Past []row
	// Cut is set if Past is not all. Before then leads to the rest, if they can be listed.
	Cut     bool
	Before  string
	Permits []permitView
	Tokens  site.Tokens
}

func (s *server) showInbox(w http.ResponseWriter, v *signin.Visit) error {
	const mostPast = 50
	found, err := s.approvalsOf(v.Context(), v.Session.Account, v.URL.Query().Get("before"), mostPast)
	if err != nil {
		return err
	}
	permits, err := s.permitsOf(v.Context(), v.Session.User.ID)
	if err != nil {
		return err
	}
	rows := func(approvals []*approval.Approval) (list []row) {
		for _, a := range approvals {
			list = append(list, row{a, approvalRoute(a.ID), site.PhaseOf(a), timeLeftOf(a, found.now)})
		}
		return list
	}
	page := v.Page("inbox", v.Words.Text("pages.inbox.title"))
	page.Menu, page.Script = menu(v.Words, inboxRoute), "inbox.js"
	view := inboxView{Pending: rows(found.pending), Open: rows(found.open), Past: rows(found.past), Cut: found.cut, Permits: permits, Tokens: page.Tokens}
	if len(found.past) == mostPast {
		view.Before = found.past[mostPast-1].ID
	}
	return site.Render(w, s.pages, page, view)
}

func (s *server) serveApproval(w http.ResponseWriter, v *signin.Visit) error {
	a, now, err := s.approvalOf(v.Context(), v.Session.Account, v.PathValue("id"))
	if err != nil {
		return err
	}
	o := &opened{Approval: a, now: now, route: approvalRoute(a.ID), via: approval.ViaInbox, session: v.Session, notice: v.Notice}
	switch {
	case v.Method != http.MethodPost:
		return s.show(w, v.Request, o)
	case signin.Begins(v.Fields):
		return s.begin(w, v.Request, o, v.Fields)
	}
	return s.answer(w, v.Request, o, v.Fields)
}
