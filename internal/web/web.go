// Package web serves the pages that the person sees. It translates: every
// decision goes to the service, and it never touches the store.
package web

import (
	"html/template"
	"log/slog"
	"net/http"
	"sync"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/service"
	"github.com/argseal/argseal/internal/wire"
)

// Pages serves one tenant's pages.
type Pages struct {
	Service *service.Service
	Log     *slog.Logger
}

// Mount adds the routes.
func (p *Pages) Mount(mux *http.ServeMux) {
	mux.Handle("GET /a/{secret}", wire.Handler(p.show).Serve(p.Log))
	mux.Handle("POST /a/{secret}", wire.Handler(p.answer).Serve(p.Log))
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(`<!doctype html><html lang="en"><title>{{.Request.Card.Title}}</title>
<p>{{.Request.Card.Client}}</p><h1>{{.Request.Card.Title}}</h1>
<dl>{{range .Request.Card.Fields}}<dt>{{.Label}}</dt><dd>{{.Value}}</dd>{{end}}</dl><p>{{.Request.Card.Message}}</p>
<main data-state="{{.State}}">{{if eq .State "pending"}}<form method="post"><input type="hidden" name="card" value="{{.Request.CardDigest}}">
<button name="decision" value="deny">Deny</button><button name="decision" value="approve">Approve</button></form>{{else}}{{.State}}{{end}}</main>`))
})

func (p *Pages) show(w http.ResponseWriter, r *http.Request) error {
	linked, err := p.Service.OpenLink(r.Context(), r.PathValue("secret"))
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	return page().Execute(w, linked.Approval)
}

func (p *Pages) answer(w http.ResponseWriter, r *http.Request) error {
	linked, err := p.Service.OpenLink(r.Context(), r.PathValue("secret"))
	if err != nil {
		return err
	}
	form, err := wire.Form(r)
	if err != nil {
		return err
	}
	answer := &approval.Answer{
		Decision: approval.Decision(form.Get("decision")), Card: form.Get("card"), Code: form.Get("code"),
		Via: linked.Channel, UserAgent: r.UserAgent(), Address: wire.RemoteHost(r),
	}
	apply := p.Service.Decide
	if answer.Decision == "seen" {
		apply = p.Service.See
	}
	a, err := apply(r.Context(), linked.ID, answer)
	if err != nil {
		return err
	}
	if r.Header.Get("Accept") != "application/json" {
		return page().Execute(w, a)
	}
	return wire.JSON(w, http.StatusOK, struct {
		Status approval.State `json:"status"`
	}{a.State})
}
