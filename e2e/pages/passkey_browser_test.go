package pages

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

func TestChromiumEnrolsAndSignsACard(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: tools, Prefix: "/auth"})
	page := browser.Open(t)
	passkey := page.AddAuthenticator()
	page.Go(ask(bed, "delete_environment", "early").Prompt().URL)
	page.Inspect("card-no-key")

	invitation := invite(bed, "u1")
	page.Go(invitation)
	page.Inspect("enrol")
	page.Enrol(invitation)
	page.WaitText("Your passkey is ready")
	page.ClearCookies()

	flow := ask(bed, "delete_environment", "staging")
	page.Go(flow.Prompt().URL)
	page.Inspect("card-verify")
	page.Submit(approveButton)
	wantTier(t, flow, "verify")
	wantIn(t, events(bed, flow.ID, "approval.approved")[0], `"authenticator_data"`, `"user_verified":true`)
	if cookies := page.Cookies(); !slices.ContainsFunc(cookies, func(c *network.Cookie) bool {
		return c.Name == "argseal-inbox" && c.HTTPOnly && c.SameSite == "Strict" && c.Path == "/auth/"
	}) {
		t.Errorf("the cookies are %+v", cookies)
	}

	// From here on the passkey refuses, so only the cookie can approve.
	passkey.Recognise(false)
	recent := ask(bed, "rotate_api_keys", "recent")
	page.Go(recent.Prompt().URL)
	page.Submit(approveButton)
	wantTier(t, recent, "verify")
	if record := events(bed, recent.ID, "approval.approved")[0]; strings.Contains(record, `"signature"`) || !strings.Contains(record, `"checked"`) {
		t.Errorf("the record does not show that the card was unsigned: %s", record)
	}

	fresh, elsewhere := ask(bed, "delete_environment", "needs its own check"), ask(bed, "rotate_api_keys", "in another browser")
	for _, flow := range []*testbed.Flow{fresh, elsewhere} {
		page.Go(flow.Prompt().URL)
		page.Submit(approveButton)
		wantIn(t, page.Text("#problem"), "did not succeed")
		wantStatus(t, flow, "pending")
		page.ClearCookies()
	}
}

func TestFiveFailedChecksEndAsUnverified(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, ""), browser.Open(t)
	passkey := page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.ClearCookies()
	flow := ask(bed, "delete_environment", "staging")
	page.Go(flow.Prompt().URL)
	for i, fail := range []func(){
		func() { passkey.Misbehave(browser.Faults{Unverified: true}) },
		func() { passkey.Misbehave(browser.Faults{BadSignature: true}) },
		func() { passkey.Misbehave(browser.Faults{Absent: true}) },
		func() { passkey.Misbehave(browser.Faults{}); passkey.Recognise(false) },
	} {
		fail()
		page.Submit(approveButton)
		wantIn(t, page.Text("#problem"), fmt.Sprintf("Tries left: %d", 4-i))
	}
	page.Inspect("card-check-failed")
	page.Submit(approveButton)
	wantIn(t, page.Text("#status"), "Not confirmed")
	wantStatus(t, flow, "unverified")
	if failed := events(bed, flow.ID, "check.failed"); len(failed) != 5 {
		t.Errorf("%d failed checks are on record", len(failed))
	}
}

func TestABrowserWithoutPasskeysSaysWhereToGo(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, ""), browser.Open(t)
	enrol(bed, "u1")
	page.BeforeLoad("delete window.PublicKeyCredential")
	flow := ask(bed, "delete_environment", "staging")
	page.Go(flow.Prompt().URL)
	page.WaitText("Open in browser")
	page.Click(approveButton)
	page.Until(`!document.querySelector("[aria-busy]")`)
	page.Inspect("card-in-app")
	if failed := events(bed, flow.ID, "check.failed"); len(failed) > 0 {
		t.Errorf("a browser's lack was held against the person: %s", failed)
	}
	page.Submit(denyButton)
	wantStatus(t, flow, "denied")
}
