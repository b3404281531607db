package console

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

// The tenants share a host, so a passkey and a cookie would be offered to both.
// They also share the master key, and every id in their configs.
func TestNoSessionPasskeyOrInvitationCrossesTenants(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Prefix: "/a", Stopped: true, Config: staff})
		own, err := os.ReadFile(bed.ConfigFile)
		if err != nil {
			t.Fatal(err)
		}
		other := &testbed.Node{URL: strings.TrimSuffix(bed.Issuer, "/a") + "/b"}
		overlay := "issuer: " + other.URL
		if store == testbed.SQLite {
			overlay += "\ndata_dir: data-b"
		}
		bed.Nodes[0].Args = []string{"--config", bed.Write("b.yaml", testbed.Overlay(t, string(own), overlay))}
		bed.Nodes[0].Start()

		first, robot, flow := signIn(bed, "first"), api(bed, adminToken), bed.Ask(nil)
		if !isSignIn(first.On(other).Get("/console")) {
			t.Error("a session opens another tenant's console")
		}
		for _, invitation := range []string{inviteAdmin(bed, "reader"), robot.JSON("/admin/users/u1/invite", "").Field("url")} {
			bed.Anyone().On(other).Get(invitation).Want(http.StatusNotFound, "")
			bed.Anyone().Get(invitation).Want(http.StatusOK, "")
		}
		robot.On(other).Get("/admin/approvals/"+flow.ID).Want(http.StatusNotFound, "not_found")
		robot.On(other).JSON("/admin/users/u1/disable", "").Want(http.StatusNoContent, "")
		same(t, "the first tenant's approval", flow.Status(), "pending")

		useKey(bed, first.key, "/console/sign-in").Want(http.StatusSeeOther, "")
		useKeyAt(bed.Anyone().On(other), first.key, "/console/sign-in").Want(http.StatusForbidden, "device_refused")
	})
}
