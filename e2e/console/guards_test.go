package console

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

type route struct{ method, path string }

// changes reports whether a route is meant to change anything.
func (r route) changes() bool {
	return r.method != http.MethodGet && !strings.Contains(r.path, "/policy/try")
}

// routes reads both edges' routes from their source, so that none that is added escapes these tests.
func routes(t *testing.T, approval, device string) (admin, console []route) {
	read := func(file string) string {
		text, err := os.ReadFile(filepath.Join(testbed.Root(t), "internal", file))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	fill := strings.NewReplacer("users/{id}", "users/u1", "{id}", approval, "{name}", "webhook", "{device}", device)
	for _, m := range regexp.MustCompile(`"([A-Z]+) (/admin[^"]*)"`).FindAllStringSubmatch(read("admin/adminapi/adminapi.go"), -1) {
		admin = append(admin, route{m[1], fill.Replace(m[2])})
	}
	bases := strings.NewReplacer("home", "", "userRoute", "/users/one", "Route", "")
	for _, m := range regexp.MustCompile(`"([A-Z]+) " ?\+ ?(\w+)(?: ?\+ ?"([^"]*)")?[:,] +(?:s\.|s\.guard)`).FindAllStringSubmatch(read("web/console/console.go"), -1) {
		console = append(console, route{m[1], path.Join("/console", bases.Replace(m[2]), fill.Replace(m[3])) + "?id=u1"})
	}
	if len(admin) < 18 || len(console) < 19 {
		t.Fatalf("found only %d and %d routes", len(admin), len(console))
	}
	return admin, console
}

func (r route) call(client testbed.Client) *testbed.Reply {
	if r.method != http.MethodPost {
		return client.Send(r.method, r.path, "", "")
	}
	return client.JSON(r.path, `{"user":"u1","tool":"refund","args":%s}`, testbed.RefundArgs)
}

func (r route) visit(s *session, device string) *testbed.Reply {
	if r.method == http.MethodGet {
		return s.Get(r.path)
	}
	return s.post(r.path, url.Values{"user": {"u1"}, "device": {device}, "tool": {"refund"}, "args": {testbed.RefundArgs}})
}

func TestAnAuditorCanReadEverythingAndChangeNothing(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		device, reader := enrolUser(bed, "u1"), signIn(bed, "reader")
		flow := bed.Ask(nil).Approve()
		admin, console := routes(t, flow.ID, device)
		refusals := map[bool]int{}
		check := func(r route, isAPI bool, reply *testbed.Reply) {
			want := http.StatusOK
			if r.changes() {
				want = http.StatusForbidden
				refusals[isAPI]++
				wantIn(t, reply.Body, "auditor cannot")
			}
			if reply.Status != want || isSignIn(reply) {
				t.Errorf("%v: got %d, want %d:\n%s", r, reply.Status, want, reply.Body)
			}
			if forms := strings.Count(reply.Body, `method="post"`) - strings.Count(reply.Body, `id="try"`); forms > 1 {
				t.Errorf("%v offers an auditor more than signing out", r)
			}
		}
		for _, r := range admin {
			check(r, true, r.call(api(bed, auditorToken)))
		}
		for _, r := range console {
			check(r, false, r.visit(reader, device))
		}
		for actor, count := range map[string]int{"admin:watcher": refusals[true], "admin:reader": refusals[false]} {
			same(t, "what "+actor+" caused", doneBy(bed, actor), strings.TrimSpace(strings.Repeat("admin.refused ", count)))
		}
		same(t, "the approval", flow.Status(), "approved")
	})
}

func TestNothingThatAnAdminSeesLeadsToADecision(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		first, flow := signIn(bed, "first"), bed.Ask(nil)
		prompt := flow.Prompt()
		// The event of a refused answer holds the digest too.
		bed.Anyone().With("Accept", "application/json").Form(prompt.URL, url.Values{"card": {prompt.Card + "x"}, "decision": {"approve"}})
		secrets := map[string]string{
			"the link": path.Base(prompt.URL), "the digest": strings.TrimPrefix(prompt.Card, "sha256:"), "auth_req_id": flow.AuthReqID,
			"the salt":          testbed.Field(bed.Events(flow.ID)[0], "request.card.salt"),
			"a client's secret": testbed.AgentSecret, "the webhook's secret": testbed.HookSecret, "an admin token": adminToken,
		}
		admin, console := routes(t, flow.ID, "none")
		var seen strings.Builder
		for _, r := range admin {
			if !r.changes() {
				seen.WriteString(r.call(api(bed, adminToken)).Body)
			}
		}
		for _, r := range console {
			if !r.changes() {
				seen.WriteString(r.visit(first, "").Body)
			}
		}
		wantIn(t, seen.String(), "Refund $240.00 USD on order 8821", flow.ID, "not_pending")
		for name, secret := range secrets {
			if strings.Contains(seen.String(), secret) {
				t.Errorf("an admin can see %s, %q", name, secret)
			}
		}

		// Not even with the digest does an admin's session or token decide.
		answer := url.Values{"card": {prompt.Card}, "decision": {"approve"}}
		_, sealed, _ := strings.Cut(first.cookie, "=")
		asInbox := &session{Client: bed.Anyone().With("Cookie", "argseal-inbox="+sealed), csrf: first.csrf}
		if !isSignIn(asInbox.Get("/inbox")) {
			t.Error("a console session opens the inbox")
		}
		for _, target := range []string{"/console/approvals/%s", "/console/approvals/%s/approve", "/admin/approvals/%s/approve"} {
			first.post(fmt.Sprintf(target, flow.ID), answer)
			api(bed, adminToken).Form(fmt.Sprintf(target, flow.ID), answer)
		}
		useKey(bed, first.key, "/inbox/sign-in").Want(http.StatusForbidden, "device_refused")
		same(t, "the approval", flow.Status(), "pending")
	})
}

func TestEveryRouteNeedsItsCredentialAndIsClosedUnlessConfigured(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	first, flow := signIn(bed, "first"), bed.Ask(nil)
	admin, console := routes(t, flow.ID, "none")
	for _, r := range admin {
		for _, stranger := range []testbed.Client{bed.Anyone(), bed.Agent, api(bed, testbed.AgentSecret), first.Client} {
			// After twenty of these, the throttle gives the answer.
			if reply := r.call(stranger); reply.Status != http.StatusTooManyRequests {
				reply.Want(http.StatusUnauthorized, "unauthorized")
			}
		}
	}
	for _, r := range console {
		if reply := r.visit(&session{Client: api(bed, adminToken), csrf: first.csrf}, ""); !isSignIn(reply) {
			t.Errorf("%v does not ask a stranger to sign in", r)
		}
		if r.method == http.MethodPost {
			r.visit(&session{Client: first.Client, csrf: "wrong"}, "").Want(http.StatusForbidden, "")
			r.visit(&session{Client: first.With("Sec-Fetch-Site", "same-site"), csrf: first.csrf}, "").Want(http.StatusForbidden, "")
		}
	}
	same(t, "what was changed", doneBy(bed, "admin:first")+doneBy(bed, "admin:robot"), "")

	bed.Configure("")
	bed.Nodes[0].Reload()
	for _, r := range append(admin, console...) {
		if reply := r.call(api(bed, adminToken).With("Cookie", first.cookie)); reply.Status != http.StatusNotFound {
			t.Errorf("%v answers %d with nobody configured", r, reply.Status)
		}
	}
	wantIn(t, bed.MustRun("admin", "list"), "The console is closed")
	wantIn(t, bed.Run("admin", "invite", "first").String(), "under admins in the config")
}

func TestAccessFollowsTheConfigAtEachReload(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		first, unspent := signIn(bed, "first"), inviteAdmin(bed, "first")
		first.post("/console/channels/webhook/pause", nil).Want(http.StatusSeeOther, "")

		reload(t, bed, "admins: [{id: first, role: auditor}]\nadmin_tokens: [{id: robot, role: auditor}]")
		first.post("/console/channels/webhook/resume", nil).Want(http.StatusForbidden, "")
		api(bed, adminToken).JSON("/admin/channels/webhook/resume", "").Want(http.StatusForbidden, "forbidden")

		bed.Configure("admins: [{id: reader, role: auditor}]\nadmin_tokens: [{id: watcher, role: auditor, token: " + auditorToken + "}]")
		bed.Nodes[0].Reload()
		if !isSignIn(first.Get("/console")) {
			t.Error("an admin who left the config is still signed in")
		}
		useKey(bed, first.key, "/console/sign-in").Want(http.StatusForbidden, "device_refused")
		bed.Anyone().Get(unspent).Want(http.StatusNotFound, "")
		api(bed, adminToken).Get("/admin/users").Want(http.StatusUnauthorized, "unauthorized")

		bed.MustRun("admin", "reset", "first")
		reload(t, bed, "")
		if !isSignIn(first.Get("/console")) {
			t.Error("a session outlived a reset")
		}
		useKey(bed, first.key, "/console/sign-in").Want(http.StatusForbidden, "device_refused")
		bed.Anyone().Get(unspent).Want(http.StatusNotFound, "")
	})
}

func TestAdminsInTheConfigAreChecked(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Stopped: true, Config: `
admins:
  - {id: first}
  - {id: "two words", role: owner, email: nowhere}
admin_tokens:
  - {id: first, role: Admin, token: short}
  - {id: agent, role: admin, token: ` + testbed.AgentSecret + `}`})
	wantIn(t, bed.Run("check").String(), "is required; write admin, or auditor", "letters, digits", "owner", "not an e-mail address",
		"belongs to an earlier admin", "at least 32 characters", "a client's secret")
}
