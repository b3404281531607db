package console

import (
	"net/http"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestCommandsLeaveTheSameEventsAndNoticesAsTheAPI(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	robot := api(bed, adminToken)
	bed.Ask(nil)
	bed.Ask(testbed.Params{"login_hint": "u2"})

	robot.JSON("/admin/users/u1/invite", "").Want(http.StatusOK, "")
	bed.MustRun("users", "invite", "u2")
	testbed.Eventually(t, "both notices", func() bool { return len(bed.Hook.Messages("user.notice")) == 2 })
	told := map[string]string{}
	for _, notice := range bed.Hook.Messages("user.notice") {
		told[testbed.Field(notice.Body, "data.user.id")] = testbed.Field(notice.Body, "data.notice")
	}
	same(t, "the notices", told["u1"]+" "+told["u2"], "invited invited")

	robot.JSON("/admin/channels/webhook/test", `{"user":"u1"}`).Want(http.StatusOK, "")
	bed.MustRun("channels", "test", "--user", "u2", "webhook")
	for _, verb := range []string{"disable", "enable"} {
		robot.JSON("/admin/users/u1/"+verb, "").Want(http.StatusNoContent, "")
		bed.MustRun("users", verb, "u2")
	}
	const want = "device.invited channel.tested user.disabled approval.cancelled user.enabled"
	same(t, "the API's events", doneBy(bed, "admin:robot"), want)
	same(t, "the commands' events", doneBy(bed, "command"), want)
}

func TestErasingAUserLeavesAnAdminWithTheSameID(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "users: [{id: first}]")
		first := signIn(bed, "first")
		enrolUser(bed, "first")
		bed.MustRun("audit", "erase", "--user", "first", "--yes")
		same(t, "the user's devices", api(bed, adminToken).Get("/admin/users/first").Field("devices"), "[]")

		// The admin's keys are kept under this name, which no user can have.
		wantIn(t, bed.Run("audit", "erase", "--user", "admin:first", "--yes").String(), "exit 1", "is an admin")
		wantIn(t, bed.Run("users", "import", bed.Write("one.csv", "id\nadmin:first\n")).String(), "exit 1", "kept for the console's admins")
		if isSignIn(first.Get("/console")) {
			t.Error("the admin was signed out")
		}
		useKey(bed, first.key, "/console/sign-in").Want(http.StatusSeeOther, "")
	})
}
