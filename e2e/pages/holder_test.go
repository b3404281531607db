package pages

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
)

const (
	leaver   = `{id: u3, name: Sample Leaver, email: leaver@example.com}`
	newcomer = `{id: u3, name: Sample Newcomer, email: newcomer@example.com}`
)

// staffed starts a server with one more user, and returns the way to change who that is.
func staffed(t *testing.T, store testbed.Store, user string) (*testbed.Bed, func(user string)) {
	bed := start(t, store, "")
	set := func(user string) {
		t.Helper()
		bed.Configure(testbed.Overlay(t, tools, "users: ["+user+"]"))
		if !bed.Nodes[0].Reload() {
			t.Fatal("the config was refused")
		}
	}
	set(user)
	return bed, set
}

func askOf(bed *testbed.Bed, user, name string) *testbed.Flow {
	return bed.Ask(testbed.Params{"login_hint": user, "authorization_details": testbed.Details("delete_environment", `{"name":"`+name+`"}`)})
}

func (a app) approve(flow *testbed.Flow) *testbed.Reply {
	return a.answer(a.card(flow), "approve", flow.ID, "approve")
}

func importUsers(bed *testbed.Bed, csv string) {
	bed.MustRun("users", "import", bed.Write("users.csv", csv))
}

func TestNothingPassesToTheNextHolderOfAnID(t *testing.T) {
	for name, handOver := range map[string]func(*testbed.Bed, func(string)){
		"in the file, later":   func(_ *testbed.Bed, set func(string)) { set(""); set(newcomer) },
		"in the file, at once": func(_ *testbed.Bed, set func(string)) { set(newcomer) },
		"by an import": func(bed *testbed.Bed, set func(string)) {
			set("")
			importUsers(bed, "id,email\nu3,newcomer@example.com\n")
		},
		"after users remove": func(bed *testbed.Bed, set func(string)) {
			set("")
			bed.MustRun("users", "remove", "u3")
			set(leaver)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed, set := staffed(t, testbed.SQLite, leaver)
			phone, old := enrolApp(bed, "u3", true), askOf(bed, "u3", "the-leavers-own")
			phone.approve(old).Want(http.StatusOK, "")
			invitation := invite(bed, "u3")

			handOver(bed, set)
			fresh := askOf(bed, "u3", "the-newcomers")
			phone.Get("/app/approvals/"+fresh.ID).Want(http.StatusUnauthorized, "unauthorized")
			script(bed).Get(invitation).Want(http.StatusNotFound, "not_found")
			wantStatus(t, old, "cancelled")
			next := enrol(bed, "u3")
			if inbox := next.signedIn.Get("/inbox").Body; strings.Contains(inbox, "the-leavers-own") || !strings.Contains(inbox, "the-newcomers") {
				t.Errorf("the newcomer's inbox is:\n%s", inbox)
			}
			next.signedIn.Get("/inbox/approvals/"+old.ID).Want(http.StatusNotFound, "")
		})
	}
}

func TestTheOldPersonalCodeEndsWithItsHolder(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "clients: [{id: agent, user_code: true}]")
	const csv = "id,email\nu3,third@example.com\n"
	importUsers(bed, csv)
	enrol(bed, "u3").post("/inbox/settings/user-code", url.Values{"user_code": {"sample code"}})
	request := testbed.Request(testbed.Params{"login_hint": "u3", "user_code": "sample code"})
	bed.Agent.Form("/bc-authorize", request).Want(http.StatusOK, "")
	bed.MustRun("users", "remove", "u3")
	importUsers(bed, csv)
	bed.Agent.Form("/bc-authorize", request).Want(http.StatusBadRequest, "invalid_user_code")
}

func TestAUserWhoMovesOrIsMissingForAWhileKeepsTheirDevices(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed, set := staffed(t, store, leaver)
		phone := enrolApp(bed, "u3", true)
		works := func(name string) {
			t.Helper()
			phone.approve(askOf(bed, "u3", name)).Want(http.StatusOK, "")
		}
		set("")
		set(leaver)
		works("back")
		set(`{id: u3, name: Sample Leaver, email: renamed@example.com}`)
		works("readdressed")
		set("")
		importUsers(bed, "id,name,email\nu3,\"Leaver, Sample\",Renamed@example.com\n")
		works("imported")
		bed.MustRun("users", "remove", "u3", "--keep-devices")
		set(`{id: u3, email: renamed@example.com}`)
		works("in-the-file-again")
	})
}

func TestARemovedDeviceApprovesNothingMore(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		lost, kept := enrolApp(bed, "u1", true), enrolApp(bed, "u1", true)
		refund := func(order string) *testbed.Flow { return bed.Agent.Gate("refund", `{"order":"`+order+`"}`) }
		signed, byLink, byKept, waiting := refund("1"), refund("2").Approve(), refund("3"), refund("4")
		lost.approve(signed).Want(http.StatusOK, "")
		kept.approve(byKept).Want(http.StatusOK, "")
		token := signed.Token()

		lost.Send(http.MethodDelete, "/app/device", "", "").Want(http.StatusNoContent, "")
		if reply := bed.Redeem(token, `{"order":"1"}`); reply.Status == http.StatusOK {
			t.Error("the removed device's approval was redeemed")
		}
		wantStatus(t, signed, "cancelled")
		wantStatus(t, byLink, "cancelled")
		bed.Redeem(byKept.Token(), `{"order":"3"}`).Want(http.StatusOK, "")

		waiting.Decide("approve").Want(http.StatusForbidden, "device_required")
		wantIn(t, bed.Anyone().Get(waiting.Prompt().URL).Body, `data-way="app"`)
		kept.approve(waiting).Want(http.StatusOK, "")
		refund("5").Approve()
	})
}

func TestADisableByTheSourceEndsSessionsAndInvitationsForGood(t *testing.T) {
	for name, disabler := range map[string]func(*testing.T) (*testbed.Bed, func(string)){
		"import": func(t *testing.T) (*testbed.Bed, func(string)) {
			bed := start(t, testbed.SQLite, "")
			return bed, func(disabled string) { importUsers(bed, "id,disabled\nu3,"+disabled+"\n") }
		},
		"file": func(t *testing.T) (*testbed.Bed, func(string)) {
			bed, set := staffed(t, testbed.SQLite, "")
			return bed, func(disabled string) { set("{id: u3, disabled: " + disabled + "}") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed, setDisabled := disabler(t)
			setDisabled("false")
			m, invitation := enrol(bed, "u3"), invite(bed, "u3")
			setDisabled("true")
			setDisabled("false")
			if m.isSignedIn() {
				t.Error("the session came back")
			}
			script(bed).Get(invitation).Want(http.StatusNotFound, "not_found")
			if !enrol(bed, "u3").isSignedIn() {
				t.Error("a new session does not work")
			}
		})
	}
}

func TestAResultIsForTheBrowserThatAnsweredAndTheInbox(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	m, flow, other := enrol(bed, "u1"), bed.Agent.Gate("refund", `{"order":"1"}`), bed.Agent.Gate("refund", `{"order":"2"}`)
	answerIn := func(flow *testbed.Flow) testbed.Client {
		reply := bed.Anyone().Form(flow.Prompt().URL, decision(flow, "approve"))
		cookie, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
		return bed.Anyone().With("Cookie", cookie)
	}
	answerer, answeredAnother := answerIn(flow), answerIn(other)
	latecomer := answerIn(flow)
	bed.Redeem(flow.Token(), `{"order":"1"}`).Want(http.StatusOK, "")
	bed.Executor.JSON("/outcome", `{"approval_id":%q,"status":"succeeded","result":{"voucher":"SAMPLE-VOUCHER"}}`, flow.ID)

	link := flow.Prompt().URL
	for _, stranger := range []testbed.Client{bed.Anyone(), answeredAnother, latecomer} {
		if page := stranger.Get(link).Body; strings.Contains(page, "SAMPLE-VOUCHER") || !strings.Contains(page, `data-phase="succeeded"`) {
			t.Errorf("a holder of the link sees:\n%s", page)
		}
	}
	wantIn(t, answerer.Get(link).Body, "SAMPLE-VOUCHER")
	wantIn(t, m.signedIn.Get("/inbox/approvals/"+flow.ID).Body, "SAMPLE-VOUCHER")
}

func TestSigningOutStopsThatBrowsersNotifications(t *testing.T) {
	t.Parallel()
	service := standin.NewWebPush(t)
	bed := start(t, testbed.SQLite, webPush)
	phone, laptop := enrol(bed, "u1"), enrol(bed, "u1")
	known := func(m *member) int {
		_, rest, _ := strings.Cut(m.signedIn.Get("/inbox/settings").Body, `data-known="`)
		hashes, _, _ := strings.Cut(rest, `"`)
		return len(strings.Fields(hashes))
	}
	for _, m := range []*member{phone, laptop} {
		sub := service.Subscribe()
		m.post("/inbox/settings/push", url.Values{"endpoint": {sub.Endpoint}, "p256dh": {sub.P256DH}, "auth": {sub.Auth}}).Want(http.StatusNoContent, "")
	}
	before := known(laptop)
	phone.post("/inbox/sign-out", nil)
	if after := known(laptop); before != 2 || after != 1 {
		t.Errorf("%d subscriptions before signing out, and %d after", before, after)
	}
}
