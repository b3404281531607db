package console

import (
	"fmt"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

// The provider is on 127.0.0.1 and the console on localhost, so the browser
// treats them as two sites, as it would in use.
func TestAnAdminSignsInThroughTheUpstreamProvider(t *testing.T) {
	t.Parallel()
	const secret = "sample-upstream-secret-0123456789abcdef"
	port := fmt.Sprint(testbed.FreePort(t))
	provider := "http://127.0.0.1:" + port
	bed := start(t, testbed.SQLite, fmt.Sprintf(`
upstream: {issuer: %q, name: Example SSO, client_id: argseal, client_secret: %s}
users: [{id: u1, subject: a-user}]
admins: [{id: first, subject: s-1, email: first@example.com}, {id: reader, email: Second@example.com}]`, provider, secret))
	script := bed.NodeScript("../openid/testdata/upstream.mjs", port, secret)
	if err := script.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = script.Wait() })
	testbed.Eventually(t, "the provider", func() bool {
		response, err := bed.HTTP.Get(provider + "/.well-known/openid-configuration")
		return err == nil && response.Body.Close() == nil
	})

	page := browser.Open(t)
	signInAs := func(subject string) {
		page.Go(bed.Issuer + "/console/users?q=sample")
		page.Submit("#upstream")
		page.Type("#login", subject)
		page.Click("#sign-in")
	}
	for _, stranger := range []string{"a-user", "unverified"} {
		signInAs(stranger)
		wantIn(t, page.Text("#problem"), "no admin in the config")
	}
	inspect(page, "upstream-refused")

	signInAs("verified")
	same(t, "who is signed in", page.Text("#who"), "Sample Auditor · auditor, read-only")
	page.Submit("#sign-out button")
	signInAs("s-1")
	same(t, "who is signed in", page.Text("#who"), "Sample Admin · admin")
	same(t, "where signing in leads", page.URL(), bed.Issuer+"/console/users?q=sample")
	page.Go(bed.Issuer + "/inbox")
	page.Wait("#sign-in")

	wantIn(t, bed.MustRun("admin", "list"), "Example SSO")
	bed.MustRun("admin", "reset", "first")
	page.Go(bed.Issuer + "/console")
	page.Wait("#upstream")
}
