// Package pages tests what the person sees and signs, against the built binary.
package pages

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/softkey"
)

const (
	approveButton = "button[name=decision][value=approve]"
	denyButton    = "button[name=decision][value=deny]"
	reportButton  = "button[name=decision][value=report]"
)

const tools = `
pages: {name: Example Bank}
tools:
  refund:
    fields: {order: {label: Order}, currency: {label: Currency}, reason: {label: Reason}}
  delete_environment: {title: "Delete the environment {name}", fields: {name: {label: Environment}}}
  rotate_api_keys: {tier: verify, max_age: 120s}
  change_address: {tier: tap, require_device: true}
`

func start(t *testing.T, store testbed.Store, more string) *testbed.Bed {
	t.Helper()
	return testbed.Start(t, testbed.Options{Store: store, Config: testbed.Overlay(t, tools, more)})
}

func ask(bed *testbed.Bed, tool, name string) *testbed.Flow {
	return bed.Ask(testbed.Params{"authorization_details": testbed.Details(tool, `{"name":"`+name+`"}`), "binding_message": ""})
}

func invite(bed *testbed.Bed, user string) string {
	invitation := strings.TrimSuffix(bed.MustRun("users", "invite", user), "\n")
	bed.Secret(path.Base(invitation))
	return invitation
}

func wantStatus(t *testing.T, flow *testbed.Flow, want string) {
	t.Helper()
	if got := flow.Status(); got != want {
		t.Fatalf("the approval is %s, want %s", got, want)
	}
}

func wantTier(t *testing.T, flow *testbed.Flow, want string) {
	t.Helper()
	if got := testbed.Field(testbed.Claims(flow.Token()), "acr"); got != "urn:argseal:"+want {
		t.Errorf("acr is %s, want tier %s", got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// events returns the events of one type, for an approval or for "".
func events(bed *testbed.Bed, approvalID, kind string) (found []string) {
	for _, e := range bed.Events(approvalID) {
		if testbed.Field(e, "type") == kind {
			found = append(found, e)
		}
	}
	return found
}

func script(bed *testbed.Bed) testbed.Client { return bed.Anyone().With("Accept", "application/json") }

// member is someone with a passkey in software, and the session that enrolling gave them.
type member struct {
	*softkey.Key
	bed *testbed.Bed
	// signedIn sends the session's cookie, and csrf is its form token.
	signedIn     testbed.Client
	cookie, csrf string
}

func begin(client testbed.Client, route string, fields url.Values) string {
	return client.With("Accept", "application/json").Form(route, merged(fields, url.Values{"step": {"begin"}})).Want(http.StatusOK, "").Body
}

func enrol(bed *testbed.Bed, user string) *member {
	return enrolWith(bed, invite(bed, user))
}

func enrolWith(bed *testbed.Bed, invitation string) *member {
	m := &member{Key: softkey.New(bed.Issuer), bed: bed}
	m.keep(script(bed).Form(invitation, m.Answer(begin(bed.Anyone(), invitation, nil))).Want(http.StatusSeeOther, ""))
	return m
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

func (m *member) keep(reply *testbed.Reply) {
	m.cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	m.signedIn = m.bed.Anyone().With("Cookie", m.cookie)
	m.csrf = csrfField.FindStringSubmatch(m.signedIn.Get("/inbox").Body)[1]
}

// post sends a form as the member's own page would.
func (m *member) post(route string, fields url.Values) *testbed.Reply {
	return m.signedIn.With("Accept", "application/json").Form(route, merged(fields, url.Values{"csrf": {m.csrf}}))
}

func (m *member) isSignedIn() bool {
	return !strings.Contains(m.signedIn.Get("/inbox").Body, `id="sign-in"`)
}

func merged(forms ...url.Values) url.Values {
	all := url.Values{}
	for _, form := range forms {
		maps.Copy(all, form)
	}
	return all
}

func decision(flow *testbed.Flow, decision string) url.Values {
	return url.Values{"card": {flow.Prompt().Card}, "decision": {decision}}
}

// assertion has a key answer the challenge of a flow's card.
func assertion(bed *testbed.Bed, key *softkey.Key, flow *testbed.Flow) url.Values {
	return key.Answer(begin(bed.Anyone(), flow.Prompt().URL, decision(flow, "approve")))
}

func approveWith(bed *testbed.Bed, flow *testbed.Flow, assertion url.Values) *testbed.Reply {
	return script(bed).Form(flow.Prompt().URL, merged(decision(flow, "approve"), assertion))
}
