package openid_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

// besideProvider starts a server whose upstream is oidc-provider.
func besideProvider(t *testing.T) *testbed.Bed {
	t.Parallel()
	port := fmt.Sprint(testbed.FreePort(t))
	provider := "http://127.0.0.1:" + port
	bed := testbed.Start(t, testbed.Options{Config: fmt.Sprintf(`
upstream: {issuer: %q, name: Example SSO, client_id: argseal, client_secret: %s}
users: [{id: u1, subject: s-1}]`, provider, secret)})
	bed.Secret(secret)

	script := bed.NodeScript("testdata/upstream.mjs", port, secret)
	output, err := os.Create(bed.Write("provider.log", ""))
	if err == nil {
		script.Stdout, script.Stderr = output, output
		err = script.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = script.Wait(), output.Close()
		if log, _ := os.ReadFile(output.Name()); t.Failed() {
			t.Logf("the provider wrote:\n%s", log)
		}
	})
	testbed.Eventually(t, "the provider", func() bool {
		response, err := bed.HTTP.Get(provider + "/.well-known/openid-configuration")
		return err == nil && response.Body.Close() == nil
	})
	return bed
}

func TestSigningInUpstreamEnrolsAFirstPasskey(t *testing.T) {
	bed := besideProvider(t)
	page := browser.Open(t)
	page.AddAuthenticator()
	// The provider has a session after the first time, and must still ask.
	signInAs := func(subject string) {
		page.Go(bed.Issuer + "/inbox")
		page.Submit("#upstream")
		page.Type("#login", subject)
		page.Submit("#sign-in")
	}
	signInAs("s-1")
	page.Wait("#enrol")
	signInAs("s-1")
	page.Enrol(page.URL())

	flow := bed.Ask(params{"authorization_details": testbed.Details("delete_environment", `{"name":"staging"}`)})
	page.Go(flow.Prompt().URL)
	page.Click("button[value=approve]")
	flow.Await("approved")
	// The card loads its result, which would cut short the next visit.
	page.Until(`!document.querySelector("button[value=approve]")`)
	same(t, "acr", testbed.Field(testbed.Claims(flow.Token()), "acr"), "urn:argseal:verify")

	page.Go(bed.Issuer + "/inbox/upstream")
	page.Type("#login", "s-1")
	page.Submit("#sign-in")
	page.WaitText("You already have a device")
}

// visitor is a browser with no scripts that stops at the first URL that holds a text.
type visitor struct {
	t   *testing.T
	jar http.CookieJar
}

func newVisitor(t *testing.T) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{t, jar}
}

// until returns the URL that it stopped before, or else the status of the last page.
func (v visitor) until(stop, target string, form url.Values) string {
	v.t.Helper()
	client := &http.Client{Jar: v.jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if strings.Contains(next.URL.Path, stop) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	send := client.Get
	if form != nil {
		send = func(target string) (*http.Response, error) { return client.PostForm(target, form) }
	}
	response, err := send(target)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil {
		return next.String()
	}
	return response.Status
}

// signIn returns the callback URL, not yet visited. tamper may change the request to the provider.
func (v visitor) signIn(bed *testbed.Bed, subject string, tamper func(url.Values)) string {
	v.t.Helper()
	request, err := url.Parse(v.until("/auth", bed.Issuer+"/inbox/upstream", nil))
	if err != nil {
		v.t.Fatal(err)
	}
	if query := request.Query(); tamper != nil {
		tamper(query)
		request.RawQuery = query.Encode()
	}
	return v.until("/callback", v.until("/interaction/", request.String(), nil), url.Values{"login": {subject}})
}

func TestOnlyAFreshSignInOfALinkedAccountInTheSameBrowserEnrols(t *testing.T) {
	bed := besideProvider(t)
	const refused = "403 Forbidden"
	for name, c := range map[string]struct {
		subject string
		tamper  func(url.Values)
	}{
		"an unknown account":    {"stranger", nil},
		"an unverified address": {"unverified", nil},
		"no word of freshness":  {"s-1", func(q url.Values) { q.Del("prompt"); q.Del("max_age") }},
		"another state":         {"s-1", func(q url.Values) { q.Set("state", "other") }},
		"another nonce":         {"s-1", func(q url.Values) { q.Set("nonce", "other") }},
	} {
		v := newVisitor(t)
		same(t, "the answer to "+name, v.until("/enrol/", v.signIn(bed, c.subject, c.tamper), nil), refused)
	}

	v := newVisitor(t)
	callback := v.signIn(bed, "verified", nil)
	same(t, "the answer in another browser", newVisitor(t).until("/enrol/", callback, nil), refused)
	if page := bed.Anyone().Get(v.until("/enrol/", callback, nil)); !strings.Contains(page.Body, "Second Sample User") {
		t.Errorf("a verified address does not lead to its user's enrolment:\n%s", page.Body)
	}
	same(t, "the answer to a second visit", v.until("/enrol/", callback, nil), refused)
}
