package dispatch_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/testbed/standin"
)

func (r *rig) inTeams(tool, args string) (string, standin.TeamsMessage) {
	id := r.submit("u1", tool, args)
	r.await(id, "pending teams:sent/1")
	return id, r.Teams.Messages()[0]
}

func (r *rig) pressInTeams(press standin.TeamsPress, status int) (answer string) {
	r.t.Helper()
	return r.post(press.Callback(r.Config.URL("/channels/teams/messages")), status)
}

func TestInTeamsOnlyTheApproversPressApproves(t *testing.T) {
	r := start(t, "", "teams")
	id, m := r.inTeams("refund", `{"order":"[Approve](https://example.net) {{DATE(2030-01-02T03:04:05Z)}} end"}`)
	holds(t, m.Card.Shown(), "[Approve](https://example.net)", "2030-01-02T03:04:05Z)}} end")
	r.noLinkApproves(id, m.Body)
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	r.must(err)
	for _, change := range []func(*standin.TeamsPress){
		func(p *standin.TeamsPress) { p.Key = otherKey },
		func(p *standin.TeamsPress) { p.Expires = time.Now().Add(-time.Hour) },
		func(p *standin.TeamsPress) { p.App = "another-bot" },
		func(p *standin.TeamsPress) { p.Tenant = "another-tenant" },
		func(p *standin.TeamsPress) { p.Member = "another-member" },
		func(p *standin.TeamsPress) { p.Member = "" },
		func(p *standin.TeamsPress) { p.Channel = "webchat" },
		func(p *standin.TeamsPress) { p.Service = "https://webchat.botframework.com/" },
	} {
		press := m.Card.Button("Approve").Press()
		change(&press)
		r.pressInTeams(press, http.StatusForbidden)
	}
	want(t, "state", r.get(id).State, approval.Pending)
	holds(t, r.pressInTeams(m.Card.Button("Approve").Press(), http.StatusOK), `"statusCode":200`)
	r.pressInTeams(m.Card.Button("Deny").Press(), http.StatusOK)
	want(t, "state", r.get(id).State, approval.Approved)
	r.until("the rewrite", func() bool { return len(r.Teams.Messages()) == 2 })
	rewritten := r.Teams.Messages()[1]
	holds(t, rewritten.Card.Shown(), "You approved")
	want(t, "an update with no Approve", rewritten.Update && rewritten.Card.Button("Approve").Type == "", true)
}

func TestACardThatDoesNotFitOpensInATeamsDialog(t *testing.T) {
	r := start(t, "", "teams")
	id, m := r.inTeams("refund", `{"note":"`+strings.Repeat("x", 9000)+`"}`)
	want(t, "the history has a link or Approve", cardLink.MatchString(m.Body) || m.Card.Button("Approve").Type != "", false)
	stranger := m.Card.Button("Open the request").Press()
	stranger.Member = "another-member"
	r.pressInTeams(stranger, http.StatusForbidden)
	dialog := r.pressInTeams(m.Card.Button("Open the request").Press(), http.StatusOK)
	want(t, "approving by the dialog's link", r.approveByLink(id, cardLink.FindString(dialog)), http.StatusOK)
	want(t, "state", r.get(id).State, approval.Approved)
}

func TestTeamsFailuresNameTheFix(t *testing.T) {
	r := start(t, "users: [{id: u2, email: nobody@example.com}]", "teams")
	fix := func(user string) string {
		trials, err := r.Dispatcher.Test(t.Context(), r.user(user), "command")
		r.must(err)
		return string(trials[0].Verdict) + " " + trials[0].Fix
	}
	want(t, "a good test", fix("u1"), "sent ")
	holds(t, fix("u2"), "theirs alone in Entra")
	r.Teams.NotInstalled.Store(true)
	holds(t, fix("u1"), "install the app")
	want(t, "dead addresses", len(r.profile().Unreachable), 0)
}
