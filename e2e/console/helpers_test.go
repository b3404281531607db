// Package console tests the console and the admin API, against the built binary.
package console

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/softkey"
)

const (
	adminToken   = "sample-admin-token-0123456789abcdef"
	auditorToken = "sample-auditor-token-0123456789abcdef"
)

const staff = `
admins:
  - {id: first, name: Sample Admin, role: admin}
  - {id: reader, name: Sample Auditor, role: auditor}
admin_tokens:
  - {id: robot, role: admin, token: ` + adminToken + `}
  - {id: watcher, role: auditor, token: ` + auditorToken + `}
`

func start(t *testing.T, store testbed.Store, more string) *testbed.Bed {
	t.Helper()
	return testbed.Start(t, testbed.Options{Store: store, Config: testbed.Overlay(t, staff, more)})
}

func reload(t *testing.T, bed *testbed.Bed, overlay string) {
	t.Helper()
	bed.Configure(testbed.Overlay(t, staff, overlay))
	if !bed.Nodes[0].Reload() {
		t.Fatal("the new config was refused")
	}
}

func api(bed *testbed.Bed, token string) testbed.Client {
	bed.Secret(token)
	return bed.Anyone().With("Authorization", "Bearer "+token)
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("%q are not in:\n%s", missing, text[max(0, len(text)-1500):])
	}
}

// doneBy returns the types of the events that an actor caused, oldest first, with spaces between.
func doneBy(bed *testbed.Bed, actor string) string {
	var kinds []string
	for _, e := range bed.Events("") {
		if testbed.Field(e, "actor") == actor {
			kinds = append(kinds, testbed.Field(e, "type"))
		}
	}
	return strings.Join(kinds, " ")
}

func refund(order string) testbed.Params {
	return testbed.Params{"authorization_details": testbed.Details("refund", `{"amount":240,"currency":"USD","order":"`+order+`"}`)}
}

func inviteAdmin(bed *testbed.Bed, id string) string {
	invitation := strings.TrimSpace(bed.MustRun("admin", "invite", id))
	bed.Secret(path.Base(invitation))
	return invitation
}

// useKey takes a software passkey through the ceremony of a route.
func useKey(bed *testbed.Bed, key *softkey.Key, route string) *testbed.Reply {
	return useKeyAt(bed.Anyone(), key, route)
}

func useKeyAt(browser testbed.Client, key *softkey.Key, route string) *testbed.Reply {
	script := browser.With("Accept", "application/json")
	return script.Form(route, key.Answer(script.Form(route, url.Values{"step": {"begin"}}).Want(http.StatusOK, "").Body))
}

// enrolUser gives a user a passkey, and returns its id.
func enrolUser(bed *testbed.Bed, user string) string {
	robot := api(bed, adminToken)
	invitation := robot.JSON("/admin/users/"+user+"/invite", "").Want(http.StatusOK, "").Field("url")
	useKey(bed, softkey.New(bed.Issuer), invitation).Want(http.StatusSeeOther, "")
	return robot.Get("/admin/users/" + user).Field("devices.0.id")
}

// session is someone who has enrolled in the console, with no browser.
type session struct {
	testbed.Client
	key          *softkey.Key
	cookie, csrf string
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func signIn(bed *testbed.Bed, id string) *session {
	s := &session{key: softkey.New(bed.Issuer)}
	s.cookie, _, _ = strings.Cut(useKey(bed, s.key, inviteAdmin(bed, id)).Want(http.StatusSeeOther, "").Header.Get("Set-Cookie"), ";")
	s.Client = bed.Anyone().With("Cookie", s.cookie)
	s.csrf = csrfField.FindStringSubmatch(s.Get("/console").Want(http.StatusOK, "").Body)[1]
	return s
}

// post sends a form as the session's own page would.
func (s *session) post(route string, fields url.Values) *testbed.Reply {
	form := url.Values{"csrf": {s.csrf}}
	maps.Copy(form, fields)
	return s.Form(route, form)
}

func isSignIn(page *testbed.Reply) bool { return strings.Contains(page.Body, `id="sign-in"`) }
