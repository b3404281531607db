package console

import (
	"net/http"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAnAdminsPasskeyDoesNotPassWithTheirID(t *testing.T) {
	t.Parallel()
	const leaver = "admins: [{id: ops, name: Sample Leaver, role: admin}]"
	bed := start(t, testbed.SQLite, leaver)
	key := signIn(bed, "ops").key

	reload(t, bed, "")
	reload(t, bed, leaver)
	useKey(bed, key, "/console/sign-in").Want(http.StatusSeeOther, "")

	reload(t, bed, "")
	reload(t, bed, "admins: [{id: ops, name: Sample Newcomer, role: admin}]")
	useKey(bed, key, "/console/sign-in").Want(http.StatusForbidden, "device_refused")
	signIn(bed, "ops")
}
