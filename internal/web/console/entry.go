package console

import (
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/web/signin"
	"github.com/argseal/argseal/internal/web/site"
)

const (
	upstreamRoute = home + "/upstream"
	callbackRoute = upstreamRoute + "/callback"
)

// guard runs h for an admin or auditor who signed in within maxAge. It shows
// anyone else the console's own sign-in page, which also offers the provider.
func (s *server) guard(maxAge time.Duration, h handler) http.Handler {
	inside := s.gate.Guard(func(w http.ResponseWriter, v *signin.Visit) error { return s.serve(w, v, h) })
	return s.pages.Serve(func(w http.ResponseWriter, r *http.Request) error {
		session, err := s.gate.Session(r)
		switch {
		case err != nil:
			return err
		case session != nil && session.Age <= maxAge:
			inside.ServeHTTP(w, r)
			return nil
		case r.Method != http.MethodPost:
			return s.showSignIn(w, http.StatusOK, r.URL.RequestURI(), "")
		}
		parent := url.URL{Path: path.Dir(r.URL.Path), RawQuery: r.URL.RawQuery}
		return s.showSignIn(w, http.StatusForbidden, parent.String(), "Nothing was changed, because this needs a recent sign-in. Sign in, then try again.")
	})
}

func (s *server) outerPage(template, title string, status int) site.Page {
	return site.Page{Template: template, Title: title, Status: status, Words: s.Site.Catalogs.For("en")}
}

func (s *server) showSignIn(w http.ResponseWriter, status int, next, problem string) error {
	view := struct {
		Next, Problem, Provider string
		PasskeysWork            bool
	}{Next: next, Problem: problem, PasskeysWork: s.Admin.Passkeys.PasskeysWork()}
	if s.Upstream.SignsIn() {
		view.Provider = s.Upstream.Name
	}
	return site.Render(w, s.pages, s.outerPage("entry", "Sign in to the console", status), view)
}

func (s *server) mountUpstream(mux *http.ServeMux) {
	if s.Upstream.SignsIn() {
		mux.Handle("GET "+upstreamRoute, s.pages.Serve(s.leave))
		mux.Handle("GET "+callbackRoute, s.pages.Serve(s.arrive))
	}
}

func (s *server) leave(w http.ResponseWriter, r *http.Request) error {
	target, err := s.Upstream.Begin(w, r, callbackRoute)
	if err != nil {
		return s.providerFailed(w, r, err)
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, target, http.StatusSeeOther)
	return nil
}

func (s *server) arrive(w http.ResponseWriter, r *http.Request) error {
	identity, err := s.Upstream.Finish(w, r, callbackRoute)
	var session *devices.Session
	if err == nil {
		session, err = s.Admin.SignInUpstream(r.Context(), s.Upstream.Name, identity.Subject, identity.Email)
	}
	if err != nil {
		return s.providerFailed(w, r, err)
	}
	if err := s.gate.Start(w, r, session); err != nil {
		return err
	}
	// A redirect would still count as coming from the provider's site, and so go
	// without the strict cookie. A page of our own starts a new navigation.
	w.Header().Set("Refresh", "0; url="+s.Site.Path(home))
	return site.Render(w, s.pages, s.outerPage("arrived", "Signed in", http.StatusOK), home)
}

// providerFailed stays on the sign-in page, where a passkey still works.
func (s *server) providerFailed(w http.ResponseWriter, r *http.Request, err error) error {
	if refused := refusal.From(err); refused != nil {
		return s.showSignIn(w, httpx.Status(refused.Code), home, card.Visible("That sign-in did not work: "+refused.Description+"."))
	}
	httpx.LogOutage(r, s.Site.Log, err)
	return s.showSignIn(w, http.StatusServiceUnavailable, home, "That sign-in could not be completed; the server's log says why. Try again, or use a passkey.")
}
