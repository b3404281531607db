package pages

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAnotherSignedInUserCannotSeeOrApprove(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	enrol(bed, "u1")
	other := enrol(bed, "u2")
	for tool, code := range map[string]string{"rotate_api_keys": "verification_required", "change_address": "device_required"} {
		flow := ask(bed, tool, "a")
		other.post(flow.Prompt().URL, decision(flow, "approve")).Want(http.StatusForbidden, code)
		other.post(flow.Prompt().URL, merged(decision(flow, "approve"), assertion(bed, other.Key, flow))).Want(http.StatusForbidden, "device_refused")
		other.post("/inbox/approvals/"+flow.ID, decision(flow, "deny")).Want(http.StatusNotFound, "not_found")
		other.signedIn.Get("/inbox/approvals/"+flow.ID).Want(http.StatusNotFound, "")
		if strings.Contains(other.signedIn.Get("/inbox").Body, flow.ID) {
			t.Error("another user's inbox lists the request")
		}
		wantStatus(t, flow, "pending")
	}
}

func TestACookieDoesNothingForAForeignForm(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	owner := enrol(bed, "u1")
	flow := ask(bed, "rotate_api_keys", "a")
	approve := decision(flow, "approve")
	for _, route := range []string{flow.Prompt().URL, "/inbox/approvals/" + flow.ID, "/inbox/settings/invitation", "/inbox/sign-out"} {
		owner.signedIn.Form(route, approve).Want(http.StatusForbidden, "")
		owner.signedIn.Form(route, merged(approve, url.Values{"csrf": {"guess"}})).Want(http.StatusForbidden, "")
		owner.signedIn.With("Sec-Fetch-Site", "same-site").Form(route, merged(approve, url.Values{"csrf": {owner.csrf}})).Want(http.StatusForbidden, "")
		bed.Anyone().Form(route, merged(approve, url.Values{"csrf": {owner.csrf}})).Want(http.StatusForbidden, "")
	}
	signIn := owner.Answer(begin(bed.Anyone(), "/inbox/sign-in", nil))
	script(bed).With("Sec-Fetch-Site", "cross-site").Form("/inbox/sign-in", signIn).Want(http.StatusForbidden, "forbidden")
	owner.post(flow.Prompt().URL, approve).Want(http.StatusOK, "")
}

var (
	deviceRoute    = regexp.MustCompile(`/inbox/settings/devices/\w+`)
	invitationLink = regexp.MustCompile(`http://[^"]+/enrol/[\w-]+`)
)

func TestASessionEndsWithItsKeyItsUserOrItsSignOut(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		lost := enrol(bed, "u1")
		another := func() string {
			kept, _, _ := strings.Cut(lost.post("/inbox/settings/invitation", nil).Header.Get("Set-Cookie"), ";")
			return invitationLink.FindString(lost.signedIn.With("Cookie", lost.cookie+"; "+kept).Get("/inbox/settings/invitation").Body)
		}
		kept, leaving := enrolWith(bed, another()), enrolWith(bed, another())
		spare, flow := another(), ask(bed, "rotate_api_keys", "a")
		signed := assertion(bed, lost.Key, flow)

		kept.post(deviceRoute.FindString(kept.signedIn.Get("/inbox/settings").Body), nil).Want(http.StatusSeeOther, "")
		bed.Anyone().Get(spare).Want(http.StatusNotFound, "")
		lost.post(flow.Prompt().URL, decision(flow, "approve")).Want(http.StatusForbidden, "verification_required")
		approveWith(bed, flow, signed).Want(http.StatusForbidden, "device_refused")
		script(bed).Form("/inbox/sign-in", lost.Answer(begin(bed.Anyone(), "/inbox/sign-in", nil))).Want(http.StatusForbidden, "device_refused")

		leaving.post("/inbox/sign-out", nil).Want(http.StatusSeeOther, "")
		if lost.isSignedIn() || leaving.isSignedIn() || !kept.isSignedIn() {
			t.Errorf("signed in: removed key %t, signed out %t, kept %t", lost.isSignedIn(), leaving.isSignedIn(), kept.isSignedIn())
		}
		unused := invite(bed, "u1")
		for _, command := range []string{"disable", "enable"} {
			bed.MustRun("users", command, "u1")
			bed.Anyone().Get(unused).Want(http.StatusNotFound, "")
			if kept.isSignedIn() {
				t.Errorf("the session holds after users %s", command)
			}
		}
	})
}

func TestTheInboxHasNothingWithoutACard(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "clients: [{id: agent, conceal_users: true}]")
	bed.MustRun("users", "disable", "u1")
	decoy := bed.Ask(nil)
	bed.MustRun("users", "enable", "u1")
	owner := enrol(bed, "u1")
	unseen, spoken := bed.Agent.Gate("get_balance", "{}"), bed.Agent.Gate("add_calendar_hold", "{}")

	inbox := owner.signedIn.Get("/inbox").Body
	for _, hidden := range []*testbed.Flow{decoy, unseen} {
		owner.signedIn.Get("/inbox/approvals/"+hidden.ID).Want(http.StatusNotFound, "")
		if strings.Contains(inbox, hidden.ID) {
			t.Errorf("the inbox lists %s", hidden.Ack.Body)
		}
	}
	wantIn(t, inbox, spoken.ID)
	wantIn(t, owner.signedIn.Get("/inbox/approvals/"+spoken.ID).Body, `data-way="voice"`)
}

func TestOverHTTPSTheCookieIsBoundToItsHost(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{TLS: true})
	owner := enrol(bed, "u1")
	flow := ask(bed, "delete_environment", "a")
	cookie := approveWith(bed, flow, assertion(bed, owner.Key, flow)).Want(http.StatusOK, "").Header.Get("Set-Cookie")
	wantIn(t, cookie, "__Host-argseal-inbox=", "Secure", "HttpOnly", "SameSite=Strict")
}
