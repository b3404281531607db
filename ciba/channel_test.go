package ciba_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/argseal/argseal/ciba"
	"github.com/argseal/argseal/examples/pager"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/push"
)

const pagerConfig = `
issuer: %s
clients: [{id: agent, auth_method: provider, tools: refund}]
channels: {custom: {pager: %s}}
routing: [{channels: [pager]}]
tools: {refund: {tier: tap}}`

func TestAProgramsOwnChannelCarriesThePrompt(t *testing.T) {
	for section, status := range map[string]int{"{link_approves: true}": http.StatusOK, "{}": http.StatusForbidden} {
		t.Run(section, func(t *testing.T) {
			pages := make(chan url.Values, 1)
			service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_ = r.ParseForm()
				pages <- r.PostForm
			}))
			defer service.Close()
			r := newRig(t)
			r.options.ConfigFile = r.Write("pager.yaml", fmt.Sprintf(pagerConfig, r.Issuer, section))
			r.options.Channels = map[string]push.Channel{"pager": pager.New(service.URL)}
			r.options.User = func(context.Context, string) (*oidc.UserInfo, error) {
				return &oidc.UserInfo{Subject: "id2", UserInfoPhone: oidc.UserInfoPhone{PhoneNumber: "+12025550123", PhoneNumberVerified: true}}, nil
			}
			wrapped, err := ciba.Wrap(t.Context(), r.provider, r.options)
			if err != nil {
				t.Fatal(err)
			}
			defer wrapped.Close()
			post := func(target string, form url.Values) *httptest.ResponseRecorder {
				request, answer := httptest.NewRequest(http.MethodPost, target, strings.NewReader(form.Encode())), httptest.NewRecorder()
				request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
				request.Header.Set("Accept", "application/json")
				if !strings.Contains(target, "/a/") {
					request.SetBasicAuth("agent", secret)
				}
				wrapped.ServeHTTP(answer, request)
				return answer
			}
			if answer := post(r.Issuer+"/bc-authorize", testbed.Request(request("openid"))); answer.Code != http.StatusOK {
				t.Fatalf("got %d %s", answer.Code, answer.Body)
			}
			page := <-pages
			text := page.Get("text")
			link, shown := text[strings.LastIndex(text, "\n")+1:], httptest.NewRecorder()
			wrapped.ServeHTTP(shown, httptest.NewRequest(http.MethodGet, link, nil))
			digest := regexp.MustCompile(`name="card" value="([^"]+)"`).FindStringSubmatch(shown.Body.String())
			if page.Get("to") != "+12025550123" || digest == nil {
				t.Fatalf("the page %v leads to %s", page, shown.Body)
			}
			if answer := post(link, url.Values{"decision": {"approve"}, "card": {digest[1]}}); answer.Code != status {
				t.Errorf("approving by the link: got %d %s, want %d", answer.Code, answer.Body, status)
			}
		})
	}
}

func TestTheProgramAndTheConfigMustNameTheSameChannels(t *testing.T) {
	r := newRig(t)
	r.options.ConfigFile = r.Write("pager.yaml", fmt.Sprintf(pagerConfig, r.Issuer, "{}"))
	r.options.Channels = map[string]push.Channel{"beeper": pager.New("")}
	_, err := ciba.Wrap(t.Context(), r.provider, r.options)
	for _, want := range []string{"channels.custom.pager: is not among the program's channels", "add `beeper: {}` under channels.custom"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := tenant.Check(r.options.ConfigFile); err != nil {
		t.Errorf("the commands cannot read the config: %v", err)
	}
}
