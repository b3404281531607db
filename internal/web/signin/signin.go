package signin

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/devices"
	"github.com/argseal/argseal/internal/web/site"
)

type signInView struct {
	Action, Next, Problem string
	// Again is set for someone who is signed in, but was not checked recently.
	Again        bool
	PasskeysWork bool
	FirstPasskey *site.Link
}

// turnAway shows the sign-in page in place of the one that was asked for.
func (g *Gate) turnAway(w http.ResponseWriter, r *http.Request, stale *devices.Session) error {
	if site.WantsJSON(r) {
		return refusal.New(refusal.Unauthorized, "sign in with your passkey first")
	}
	words := g.site.Words(r, "")
	if stale != nil {
		words = g.site.Words(r, stale.User.Locale)
	}
	view := signInView{Next: r.URL.RequestURI(), Again: stale != nil}
	if r.Method != http.MethodPost {
		return g.showSignIn(w, words, http.StatusOK, view)
	}
	view.Next, view.Problem = g.home, words.Text("pages.sign_in.lost")
	return g.showSignIn(w, words, http.StatusForbidden, view)
}

func (g *Gate) showSignIn(w http.ResponseWriter, words *locale.Catalog, status int, view signInView) error {
	view.Action, view.PasskeysWork, view.FirstPasskey = g.home+"/sign-in", g.devices.PasskeysWork(), g.FirstPasskey
	page := site.Page{Template: "sign-in", Status: status, Words: words, Title: words.Text("pages.sign_in.title"), Manifest: g.Manifest}
	return site.Render(w, g.pages, page, view)
}

// ownForm reads a form that is sent before there is a session.
func ownForm(r *http.Request) (url.Values, error) {
	if !sameOrigin(r) {
		return nil, foreignForm()
	}
	return httpx.Form(r)
}

// Begins reports whether the page's script is asking what to sign.
func Begins(form url.Values) bool { return form.Get("step") == "begin" }

// Response returns the passkey's answer in a form.
func Response(form url.Values) devices.Response {
	return devices.Response{Nonce: form.Get("nonce"), Credential: []byte(form.Get("credential"))}
}

// Offer answers the page's script with what to sign.
func Offer(w http.ResponseWriter, ceremony *devices.Ceremony, err error) error {
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, ceremony)
}

func (g *Gate) signIn(w http.ResponseWriter, r *http.Request) error {
	form, err := ownForm(r)
	if err != nil {
		return err
	}
	if Begins(form) {
		ceremony, err := g.devices.BeginSignIn(r.Context())
		return Offer(w, ceremony, err)
	}
	next := within(g.home, form.Get("next"))
	session, err := g.devices.SignIn(r.Context(), Response(form))
	if refused := refusal.From(err); refused != nil && !site.WantsJSON(r) {
		words := g.site.Words(r, "")
		return g.showSignIn(w, words, httpx.Status(refused.Code), signInView{Next: next, Problem: words.Text("pages.sign_in.refused")})
	}
	if err != nil {
		return err
	}
	return g.enter(w, r, session, next)
}

func (g *Gate) enter(w http.ResponseWriter, r *http.Request, s *devices.Session, route string) error {
	if err := g.Start(w, r, s); err != nil {
		return err
	}
	return g.site.Redirect(w, route)
}

// within returns next if it is a route under home, and home otherwise, so that
// signing in never leads to another site.
func within(home, next string) string {
	target, err := url.Parse(next)
	if err != nil {
		return home
	}
	clean := path.Clean(target.Path)
	if target.Host != "" || strings.Contains(clean, `\`) || !strings.HasPrefix(clean+"/", home+"/") {
		return home
	}
	return (&url.URL{Path: clean, RawQuery: target.Query().Encode()}).String()
}

func (g *Gate) signOut(w http.ResponseWriter, v *Visit) error {
	if err := g.devices.SignOut(v.Context(), v.Session, g.browser(v.Request)); err != nil {
		return err
	}
	http.SetCookie(w, g.sessionCookie("", -time.Second))
	return g.site.Redirect(w, g.home)
}
