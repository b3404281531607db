package web_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/softkey"
)

const (
	robotToken = "sample-robot-token-0123456789abcdef"
	otherToken = "sample-other-token-0123456789abcdef"
)

const twoOfFinance = `
admin_tokens:
  - {id: robot, role: admin, token: ` + robotToken + `}
  - {id: other, role: admin, token: ` + otherToken + `}
users:
  - {id: f1, groups: [finance]}
  - {id: f2, groups: [finance]}
tools:
  refund: {tier: verify, approvers: {group: finance, count: 2}}
`

var (
	hiddenField    = regexp.MustCompile(`name="(card|csrf)" value="([^"]+)"`)
	invitationLink = regexp.MustCompile(`http://[^"]+/inbox/enrol/[\w-]+`)
)

func (s *stage) asAdmin(token, method, route string) string {
	s.tb.Helper()
	r, w := httptest.NewRequest(method, route, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	s.Handler().ServeHTTP(w, r)
	s.want(w, http.StatusOK, "")
	return w.Body.String()
}

// enrolBy has an admin token invite a person, and uses that invitation.
func (s *stage) enrolBy(token, user string) *softkey.Key {
	s.tb.Helper()
	s.cookie = ""
	return s.enrol(testbed.Field(s.asAdmin(token, http.MethodPost, "/admin/users/"+user+"/invite"), "url"))
}

// enrolAnother adds a device from the inbox of whoever is signed in.
func (s *stage) enrolAnother() *softkey.Key {
	s.tb.Helper()
	signedIn := s.cookie
	s.want(s.send("/inbox/settings/invitation", url.Values{"csrf": {s.session().ID}}), http.StatusSeeOther, "")
	s.cookie += "; " + signedIn
	invitation := invitationLink.FindString(s.send("/inbox/settings/invitation", nil).Body.String())
	s.cookie = ""
	return s.enrol(invitation)
}

// newQuorum is a stage on which both members of finance have long had a key of their own.
func newQuorum(t *testing.T) (s *stage, own1, own2 *softkey.Key) {
	s = newStageWith(t, twoOfFinance)
	s.run()
	own1, own2 = s.enrolBy(robotToken, "f1"), s.enrolBy(robotToken, "f2")
	s.pass(30 * 24 * time.Hour)
	return s, own1, own2
}

func (s *stage) askFinance() (id string) {
	s.pass(time.Second)
	call := fmt.Sprintf(`{"login_hint":"u1","tool":"refund","args":{"amount":240,"currency":"USD","order":%q}}`, rand.Text())
	r, w := httptest.NewRequest(http.MethodPost, "/gate", strings.NewReader(call)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth("agent", testbed.AgentSecret)
	s.Handler().ServeHTTP(w, r)
	s.want(w, http.StatusOK, "pending")
	return testbed.Field(w.Body.String(), "approval_id")
}

// openAs signs in with a key, opens a card in the inbox, and returns its form.
func (s *stage) openAs(key *softkey.Key, id string) (route string, form url.Values) {
	s.tb.Helper()
	s.cookie = ""
	s.send("/inbox/sign-in", key.Answer(s.send("/inbox/sign-in", url.Values{"step": {"begin"}}).Body.String()))
	route, form = "/inbox/approvals/"+id, url.Values{"decision": {"approve"}}
	for _, field := range hiddenField.FindAllStringSubmatch(s.send(route, nil).Body.String(), -1) {
		form.Set(field[1], field[2])
	}
	return route, form
}

// vote signs a yes with that key, whichever keys the page asks for.
func (s *stage) vote(key *softkey.Key, id string) *httptest.ResponseRecorder {
	s.tb.Helper()
	route, form := s.openAs(key, id)
	form.Set("step", "begin")
	ceremony := s.send(route, form)
	s.want(ceremony, http.StatusOK, "challenge")
	form.Del("step")
	for name, values := range key.Answer(ceremony.Body.String()) {
		form[name] = values
	}
	return s.send(route, form)
}

func TestOneAdminsNewKeysFillOnePlaceForADay(t *testing.T) {
	s, _, own2 := newQuorum(t)
	taken1, taken2 := s.enrolBy(robotToken, "f1"), s.enrolBy(robotToken, "f2")
	s.pass(5 * time.Minute)
	id := s.askFinance()
	s.want(s.vote(taken1, id), http.StatusOK, "pending")
	s.want(s.vote(taken2, id), http.StatusForbidden, "only one of them counts")
	s.want(s.vote(own2, id), http.StatusOK, "approved")

	keys, err := receipt.ParseKeys(s.send("/.well-known/jwks.json", nil).Body.Bytes())
	s.check(err)
	verified, err := receipt.Verify([]byte(s.asAdmin(robotToken, http.MethodGet, "/admin/approvals/"+id+"/receipt")), keys)
	s.check(err)
	page, err := verified.Page()
	s.check(err)
	for _, account := range []string{verified.Text(), string(page)} {
		for _, part := range []string{"was 5 minutes old", "was 30 days old", "It was invited by admin:robot."} {
			if !strings.Contains(account, part) {
				t.Errorf("%q is not in:\n%s", part, account)
			}
		}
	}

	s.pass(23*time.Hour + 54*time.Minute)
	id = s.askFinance()
	s.want(s.vote(taken1, id), http.StatusOK, "pending")
	s.want(s.vote(taken2, id), http.StatusForbidden, "only one of them counts")

	s.pass(time.Minute)
	id = s.askFinance()
	s.want(s.vote(taken1, id), http.StatusOK, "pending")
	s.want(s.vote(taken2, id), http.StatusOK, "approved")
}

func TestAKeyThatASponsoredKeyInvitesIsTheSponsorsToo(t *testing.T) {
	s, _, _ := newQuorum(t)
	taken1 := s.enrolBy(robotToken, "f1")
	s.enrolBy(robotToken, "f2")
	var further *softkey.Key
	for range 2 {
		further = s.enrolAnother()
	}
	id := s.askFinance()
	s.want(s.vote(further, id), http.StatusOK, "pending")
	s.want(s.vote(taken1, id), http.StatusForbidden, "only one of them counts")
}

func TestRemovingPeoplesKeysFirstDoesNotFreeAnAdminsKeys(t *testing.T) {
	s, _, _ := newQuorum(t)
	for _, user := range []string{"f1", "f2"} {
		device := testbed.Field(s.asAdmin(robotToken, http.MethodGet, "/admin/users/"+user), "devices.0.id")
		s.check(s.Devices.Remove(t.Context(), user, device, "admin:robot"))
	}
	s.pass(time.Second)
	taken1, taken2 := s.enrolBy(robotToken, "f1"), s.enrolBy(robotToken, "f2")
	id := s.askFinance()
	s.want(s.vote(taken1, id), http.StatusOK, "pending")
	route, _ := s.openAs(taken2, id)
	if page := s.send(route, nil).Body.String(); strings.Contains(page, `value="approve"`) {
		t.Errorf("the second key is offered Approve:\n%s", page)
	}
	testbed.Eventually(t, "the request to end, since nobody else can approve it", func() bool {
		return s.approval(id).State == approval.Undeliverable
	})
	if record := s.asAdmin(robotToken, http.MethodGet, "/admin/approvals/"+id); !strings.Contains(record, "one admin has lately invited") {
		t.Errorf("the admin is not told of the rule: %s", record)
	}
	r, w := httptest.NewRequest(http.MethodGet, "/approvals/"+id, nil), httptest.NewRecorder()
	r.SetBasicAuth("agent", testbed.AgentSecret)
	s.Handler().ServeHTTP(w, r)
	s.want(w, http.StatusOK, "Not everyone who must approve")
}

func TestFirstKeysAndTwoAdminsKeysAllCount(t *testing.T) {
	s := newStageWith(t, twoOfFinance)
	s.run()
	for _, secondInviter := range []string{robotToken, otherToken} {
		key1, key2 := s.enrolBy(robotToken, "f1"), s.enrolBy(secondInviter, "f2")
		id := s.askFinance()
		s.want(s.vote(key1, id), http.StatusOK, "pending")
		s.want(s.vote(key2, id), http.StatusOK, "approved")
	}
}
