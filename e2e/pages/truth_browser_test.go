package pages

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

// wantOnly wants a page to say something, with no failure and no doubt about who answered.
func wantOnly(t *testing.T, page *browser.Page, text string) {
	t.Helper()
	shown := page.Text("main")
	if wantIn(t, shown, text); page.Has("#problem") || page.Has("#elsewhere") {
		t.Errorf("the page says more than %q:\n%s", text, shown)
	}
}

func wantNo(t *testing.T, page *browser.Page, selector string) {
	t.Helper()
	if page.Has(selector) {
		t.Errorf("the page has %s:\n%s", selector, page.Text("main"))
	}
}

func TestDoubleTapsBackAndReloadOnASlowNetwork(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m"), browser.Open(t)
	page.AddAuthenticator()
	page.Go(invite(bed, "u1"))
	page.Slow()
	page.DoubleTap("#enrol button")
	wantOnly(t, page, "Your passkey is ready")
	page.Reload()
	wantNo(t, page, "#done")

	flow := ask(bed, "delete_environment", "staging")
	page.Go(flow.Prompt().URL + "/")
	page.DoubleTap(approveButton)
	wantOnly(t, page, "Approved")
	page.DoubleTap("#withdraw button")
	wantOnly(t, page, "Withdrawn")

	page.Go(bed.Issuer + "/inbox/settings?done=removed")
	wantNo(t, page, "#done")
	page.DoubleTap("#invite button")
	link := func() string { return browser.Eval[string](page, `document.querySelector("#invitation").href`) }
	handedOver := link()
	page.Reload()
	if link() != handedOver || len(events(bed, "", "device.invited")) != 2 {
		t.Error("a double tap or a reload made another invitation")
	}
	bed.Anyone().Get(handedOver).Want(http.StatusOK, "")
	page.Back()
	page.Wait("#outstanding")
	page.Inspect("settings-invited")
	page.DoubleTap("#outstanding button")
	wantOnly(t, page, "The invitation no longer works")
	bed.Anyone().Get(handedOver).Want(http.StatusNotFound, "")

	page.DoubleTap("#sign-out button")
	wantOnly(t, page, "You are signed out")
	page.Back()
	page.Submit("#sign-in button")
	wantNo(t, page, "#done")
	page.Submit("#devices .remove")
	// Without its script the page sends the form twice, the second time with no session.
	page.DisableScripts()
	page.DoubleTap("#remove button")
	wantOnly(t, page, "The device was removed")
}

func TestACardSaysWhenItHasLostTouchOrItsSession(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m"), browser.Open(t)
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.BeforeLoad("{ const now = Date.now; window.ahead = 0; Date.now = () => now() + ahead; }")
	flow := bed.Ask(nil)
	page.Go(flow.Prompt().URL)
	page.Offline()
	page.Wait("#offline")
	page.Click(approveButton)
	page.Until(`!document.querySelector("[aria-busy]")`)
	page.Inspect("card-offline")
	browser.Eval[int](page, "ahead = 3600_000")
	page.WaitText("time to answer has run out")
	wantNo(t, page, approveButton)
	wantStatus(t, flow, "pending")

	browser.Eval[int](page, "ahead = 0")
	page.Slow()
	bed.Redeem(flow.Approve().Token(), testbed.RefundArgs).Want(http.StatusOK, "")
	page.WaitText("No result has been reported yet")
	wantIn(t, page.Text("#elsewhere"), "another page or device")
	wantNo(t, page, "#offline")
	// An hour on, the card still asks.
	browser.Eval[int](page, "ahead = 3600_000")
	bed.Executor.JSON("/outcome", `{"approval_id":%q,"status":"failed"}`, flow.ID).Want(http.StatusOK, "")
	page.WaitText("Approved, but it failed")

	waiting := ask(bed, "refund", "waiting")
	page.Go(bed.Issuer + "/inbox/approvals/" + waiting.ID)
	page.ClearCookies()
	page.Submit("#sign-in button")
	page.Wait(denyButton)
	// Offline, the page cannot notice that its session has ended before the tap.
	browser.Eval[bool](page, "!!(window.fetch = () => new Promise(() => {}))")
	page.ClearCookies()
	page.Submit(denyButton)
	wantIn(t, page.Text("#problem"), "Nothing was changed")
	page.Submit("#sign-in button")
	wantIn(t, page.Text("#done"), "did not go through")
	page.Submit(denyButton)
	wantStatus(t, waiting, "denied")
}

func TestAReportIsRememberedAndWarnsOnTheClientsOtherCards(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, ""), browser.Open(t)
	open, missed := ask(bed, "refund", "open"), bed.Ask(testbed.Params{"requested_expiry": "1"})
	page.Go(open.Prompt().URL + "?reported")
	wantNo(t, page, "#reported")
	missed.Await("expired")
	wantIn(t, bed.Anyone().Get(missed.Prompt().URL).Body, `value="report"`)
	missed.Decide("report").Want(http.StatusOK, "")
	missed.Decide("report").Want(http.StatusConflict, "not_pending")
	bed.Agent.Form("/bc-authorize", testbed.Request(nil)).Want(http.StatusForbidden, "access_denied")
	page.WaitText("You reported another request from Support line")
	page.Inspect("card-suspect")
	page.Go(missed.Prompt().URL)
	wantIn(t, page.Text("#status"), "Expired", "Thank you for reporting it")
	wantNo(t, page, reportButton)

	receipt := bed.Write("receipt.json", bed.Agent.Get("/approvals/"+missed.ID+"/receipt").Want(http.StatusOK, "").Body)
	wantIn(t, bed.MustRun("verify", receipt, "--keys", bed.Write("jwks.json", bed.Anyone().Get("/.well-known/jwks.json").Body)), "expired")
}

func TestAReplacementPhoneIsToldWhyItCannotApprove(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, ""), browser.Open(t)
	enrol(bed, "u1")
	older := ask(bed, "delete_environment", "staging")
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.Go(older.Prompt().URL)
	page.Wait("[data-way=too_new]")
	page.ClearCookies()
	page.Go(older.Prompt().URL)
	page.Submit(approveButton)
	wantOnly(t, page, "set up after this request was made")
	if failed := events(bed, older.ID, "check.failed"); len(failed) > 0 {
		t.Errorf("the new phone used up a try: %s", failed)
	}

	enrolApp(bed, "u2", false)
	strong := bed.Ask(testbed.Params{"login_hint": "u2", "authorization_details": testbed.Details("delete_environment", "{}")})
	wantIn(t, bed.Anyone().Get(strong.Prompt().URL).Body, `data-way="weak_key"`, "Ask your administrator")
}

func TestEveryAddressLeadsToAPage(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Prefix: "/auth"})
	for from, to := range map[string]string{
		"": "/", "/": "/inbox", "/inbox/": "/inbox", "/inbox/settings/": "/inbox/settings", "/inbox/sign-out": "/inbox",
		"/inbox/settings/channels": "/inbox/settings", "/inbox/revoke-permit": "/inbox", "/a/secret/": "/a/secret",
	} {
		if got := bed.Anyone().Get(from).Want(http.StatusSeeOther, "").Header.Get("Location"); got != "/auth"+to {
			t.Errorf("%q leads to %q, want %q", from, got, to)
		}
	}
	if page := bed.Anyone().Get("/inbox/nowhere").Want(http.StatusNotFound, "").Body; !strings.Contains(page, "Nothing is here") {
		t.Errorf("an unknown address gives %s", page)
	}
}

func TestAProvidersOutageOffersToStartAgain(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	bed := start(t, testbed.SQLite, "upstream: {issuer: "+down.URL+", name: Example SSO, client_id: argseal}")
	wantIn(t, bed.Anyone().Get("/inbox/upstream").Want(http.StatusServiceUnavailable, "").Body, `href="/inbox/upstream">Start again`)
}
