package dispatch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/testbed/standin"
)

// approveByLink posts a yes to a card's link as a browser with no passkey does.
func (r *rig) approveByLink(id, link string) (status int) {
	return r.approveCard(link, r.get(id).Request.CardDigest, r.Secrets.ShortCode(r.get(id)))
}

func (r *rig) approveCard(link, digest, code string) (status int) {
	form := url.Values{"decision": {"approve"}, "card": {digest}, "code": {code}}
	request := httptest.NewRequest(http.MethodPost, link, strings.NewReader(form.Encode()))
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Accept": {"application/json"}}
	answer := httptest.NewRecorder()
	r.Handler().ServeHTTP(answer, request)
	return answer.Code
}

var cardLink = regexp.MustCompile(`http://localhost:8080/auth/a/[\w-]+`)

// noLinkApproves tries every card link in a message, as an agent that reads the history would.
func (r *rig) noLinkApproves(id, message string) {
	r.t.Helper()
	links := cardLink.FindAllString(message, -1)
	want(r.t, "the message has a link", len(links) > 0, true)
	for _, link := range links {
		want(r.t, "approving by a link in the history", r.approveByLink(id, link), http.StatusForbidden)
	}
}

func TestNothingInSlacksHistoryApproves(t *testing.T) {
	r := start(t, "", "slack")
	id, m := r.inSlack("refund", `{"order":"1"}`)
	r.noLinkApproves(id, fmt.Sprintf("%+v", m))
	r.post(m.Button("approve").Press().Callback(), http.StatusOK)
	want(t, "state", r.get(id).State, approval.Approved)
}

func TestACardWithNoApproveButtonOpensPrivatelyInSlack(t *testing.T) {
	for name, c := range map[string]struct{ overlay, args string }{
		"large card": {"", `{"items":[` + strings.Repeat("1,", 40) + `1]}`},
		"short code": {"clients: [{id: agent, short_code: true}]", `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c.overlay, "slack")
			id, m := r.inSlack("refund", c.args)
			r.noLinkApproves(id, fmt.Sprintf("%+v", m))
			press := m.Button("show").Press()
			press.Member = "U0OTHER"
			r.post(press.Callback(), http.StatusForbidden)
			want(t, "messages after a stranger's press", len(r.Slack.Messages()), 1)

			r.post(m.Button("show").Press().Callback(), http.StatusOK)
			private := r.Slack.Messages()[1]
			want(t, "its reader", private.OnlyFor, standin.SlackMember)
			want(t, "approving by the private link", r.approveByLink(id, private.Button("open").URL), http.StatusOK)
			want(t, "state", r.get(id).State, approval.Approved)
		})
	}
}

func TestAPrivateLinkIsNoMoreThanAButton(t *testing.T) {
	for channel, tool := range map[string]string{"slack": "delete_environment", "slack, buttons: false": "refund"} {
		t.Run(channel, func(t *testing.T) {
			r := start(t, "", channel)
			id, m := r.inSlack(tool, `{}`)
			want(t, "button", m.Button("show").Type, "")
			r.post(standin.Block{ActionID: "show", Value: id + " " + r.get(id).Request.CardDigest}.Press().Callback(), http.StatusOK)
			r.noLinkApproves(id, fmt.Sprintf("%+v", r.Slack.Messages()))
		})
	}
}
