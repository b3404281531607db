//go:build interop

package firefox

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

const enter = "\ue007"

func TestFirefoxAnswersACardOnASlowNetworkWithLargeText(t *testing.T) {
	bed := testbed.Start(t, testbed.Options{Config: `
token_ttl: 10m
clients: [{id: agent, short_code: true}]
users: [{id: en, locale: en}, {id: es, locale: es}, {id: ar, locale: ar}]`})
	var withoutScripts atomic.Bool
	var posts atomic.Int32
	server := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: bed.Nodes[0].Address})
	server.ModifyResponse = func(answer *http.Response) error {
		if policy := answer.Header.Get("Content-Security-Policy"); withoutScripts.Load() {
			answer.Header.Set("Content-Security-Policy", strings.Replace(policy, "script-src 'self'", "script-src 'none'", 1))
		}
		if answer.Request.Method == http.MethodPost && answer.Request.Header.Get("Sec-Fetch-Mode") == "navigate" {
			posts.Add(1)
		}
		time.Sleep(400 * time.Millisecond)
		return nil
	}
	slow := httptest.NewServer(server)
	defer slow.Close()

	f := start(t)
	for _, language := range []string{"en", "es", "ar"} {
		withoutScripts.Store(language == "es")
		flow := bed.Ask(testbed.Params{"login_hint": language, "authorization_details": testbed.Details("refund", `{"amount":1249999.99,"currency":"USD","order":"88210045"}`)})
		f.open(strings.Replace(flow.Prompt().URL, bed.Issuer, slow.URL, 1))
		f.wait("html[lang=" + language + "]")
		layout := f.eval(`[getComputedStyle(document.body).fontSize, document.documentElement.scrollWidth <= innerWidth, ...` + browser.SplitWords + `].join(" ")`)
		if layout != "32px true" {
			t.Errorf("in %s, the text size, whether the card fits and its split words are: %s", language, layout)
		}
		f.screenshot("card-" + language)

		f.typeIn("#code", strings.Join(strings.Split(flow.Ack.Field("short_code"), ""), " ")+enter)
		f.wait("[data-phase=approved]")
		before := posts.Load()
		f.doubleTap("#withdraw button")
		f.wait("[data-phase=withdrawn]")
		t.Logf("in %s, the double tap sent %d forms", language, posts.Load()-before)
		for _, step := range []string{"", "WebDriver:Refresh", "WebDriver:Back"} {
			if step != "" {
				f.do(step, `{}`)
			}
			if shown := f.eval(`[...document.querySelectorAll("#problem, #elsewhere")].map(e => e.innerText).join()`); shown != "" {
				t.Errorf("in %s, after %q the card says: %s", language, step, shown)
			}
		}
		if status := flow.Status(); status != "denied" {
			t.Errorf("in %s, the approval is %s", language, status)
		}
	}

	followed := bed.Ask(nil)
	f.open(strings.Replace(followed.Prompt().URL, bed.Issuer, slow.URL, 1))
	bed.Agent.Send(http.MethodDelete, "/approvals/"+followed.ID, "", "")
	f.wait("[data-phase=cancelled]")
}
