package pages

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestALinkAnswersAsTheContractSays(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		flow := bed.Ask(nil)
		link := flow.Prompt().URL
		script(bed).Form(link, url.Values{"card": {"another"}, "decision": {"approve"}}).Want(http.StatusConflict, "card_mismatch")
		script(bed).Form(link, url.Values{"decision": {"approve"}}).Want(http.StatusConflict, "card_mismatch")
		flow.Decide("maybe").Want(http.StatusBadRequest, "invalid_request")
		script(bed).Form(link+"x", decision(flow, "approve")).Want(http.StatusNotFound, "not_found")
		wantIn(t, bed.Anyone().Get("/a/"+flow.ID).Want(http.StatusNotFound, "").Body, "Nothing is here")

		wantIn(t, flow.Decide("seen").Want(http.StatusOK, "").Body, `{"status":"pending"}`)
		wantIn(t, flow.Decide("approve").Want(http.StatusOK, "").Body, `{"status":"approved"}`)
		for _, late := range []string{"approve", "deny", "report", "seen"} {
			flow.Decide(late).Want(http.StatusConflict, "not_pending")
		}
		wantIn(t, bed.Anyone().Form(link, decision(flow, "deny")).Want(http.StatusConflict, "").Body, "already answered", "Approved")

		ask(bed, "delete_environment", "a").Decide("approve").Want(http.StatusForbidden, "verification_required")
		ask(bed, "change_address", "a").Decide("approve").Want(http.StatusForbidden, "device_required")
		ask(bed, "delete_environment", "b").Decide("deny").Want(http.StatusOK, "")
	})
}

func TestLookingAtACardChangesNothing(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	flow := bed.Ask(nil)
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		for _, verb := range []string{"approve", "deny", "seen"} {
			bed.Anyone().Send(method, flow.Prompt().URL+"?"+decision(flow, verb).Encode(), "", "").Want(http.StatusOK, "")
		}
	}
	wantStatus(t, flow, "pending")
	if seen := events(bed, flow.ID, "card.seen"); len(seen) > 0 {
		t.Errorf("a look counted as seen: %s", seen)
	}
	flow.Approve()
}

func TestPagesCannotBeFramedCachedOrLeaked(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	for _, route := range []string{bed.Ask(nil).Prompt().URL, invite(bed, "u1"), "/a/unknown", "/inbox"} {
		header := bed.Anyone().Get(route).Header
		wantIn(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "form-action 'self'")
		wantIn(t, header.Get("Cache-Control"), "no-store")
		wantIn(t, header.Get("Referrer-Policy"), "no-referrer")
		if strings.Contains(header.Get("Content-Security-Policy"), "unsafe") || header.Get("Set-Cookie") != "" {
			t.Errorf("%s has the headers %v", route, header)
		}
	}
}

func TestEachEndIsSaidPlainly(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "token_ttl: 1s")
	says := func(flow *testbed.Flow, words ...string) {
		t.Helper()
		page := bed.Anyone().Get(flow.Prompt().URL).Want(http.StatusOK, "").Body
		wantIn(t, page, words...)
		if strings.Contains(page, `value="approve"`) || strings.Contains(page, `value="deny"`) {
			t.Errorf("a card that says %q can still be answered", words)
		}
	}
	replaced := ask(bed, "refund", "first")
	replaced.Prompt()
	corrected := bed.Ask(testbed.Params{"supersedes": replaced.ID})
	says(replaced, "Replaced", "newer request")

	corrected.Prompt()
	bed.Agent.Send(http.MethodDelete, "/approvals/"+corrected.ID, "", "")
	says(corrected, "Cancelled")

	lapsed := ask(bed, "refund", "lapsed").Approve()
	lapsed.Token()
	lapsed.Await("lapsed")
	says(lapsed, "Approved, but not used")

	plain := bed.Ask(testbed.Params{"authorization_details": ""}).Approve()
	says(plain, "Approved")

	reported := ask(bed, "refund", "unasked")
	next := bed.Anyone().Form(reported.Prompt().URL, decision(reported, "report")).Want(http.StatusSeeOther, "").Header.Get("Location")
	wantIn(t, bed.Anyone().Get(next).Body, "Denied", "cannot ask you again")
	bed.Agent.Form("/bc-authorize", testbed.Request(nil)).Want(http.StatusForbidden, "access_denied")
}

func TestAnIssuerThatIsAnAddressSaysWhyPasskeysFail(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Stopped: true})
	bed.Issuer = "http://" + bed.Nodes[0].Address
	bed.Configure("")
	bed.Nodes[0].Start()
	invitation := bed.Run("users", "invite", "u1")
	wantIn(t, invitation.Stderr, "not an IP address")
	for _, route := range []string{strings.TrimSpace(invitation.Stdout), "/inbox", ask(bed, "delete_environment", "a").Prompt().URL} {
		wantIn(t, bed.Anyone().Get(route).Want(http.StatusOK, "").Body, "not an IP address")
	}
	bed.Ask(nil).Approve()
}
