package dispatch_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/testbed/standin"
)

// inSlack asks, and returns the approval with its Slack message.
func (r *rig) inSlack(tool, args string) (string, standin.SlackMessage) {
	id := r.submit("u1", tool, args)
	r.await(id, "pending slack:sent/1")
	messages := slices.DeleteFunc(r.Slack.Messages(), func(m standin.SlackMessage) bool { return m.Update })
	return id, messages[len(messages)-1]
}

func TestSlackButtonsDecideAndTheMessageIsRewritten(t *testing.T) {
	r := start(t, "users: [{id: u1, slack: ''}]", "slack, link_approves: false")
	for action, state := range map[string]string{"approve": "approved", "deny": "denied"} {
		id, m := r.inSlack("refund", `{"order":"`+action+`"}`)
		r.post(m.Button("open").Press().Callback(), http.StatusOK)
		want(t, "after the link", r.get(id).State, approval.Pending)
		r.post(m.Button(action).Press().Callback(), http.StatusOK)
		r.post(m.Button("approve").Press().Callback(), http.StatusOK)
		r.post(m.Button("deny").Press().Callback(), http.StatusOK)
		want(t, "state", string(r.get(id).State), state)
		r.until("the rewrite", func() bool {
			return slices.ContainsFunc(r.Slack.Messages(), func(u standin.SlackMessage) bool {
				return u.Update && u.TS == m.TS && strings.Contains(u.Shown(), "You "+state)
			})
		})
	}
}

func TestForgedStaleOrForeignSlackPressChangesNothing(t *testing.T) {
	r := start(t, "", "slack")
	id, m := r.inSlack("refund", `{"order":"1"}`)
	for _, action := range []string{"approve", "deny"} {
		for _, change := range []func(*standin.Press){
			func(p *standin.Press) { p.Secret = "other" },
			func(p *standin.Press) { p.Time = p.Time.Add(-6 * time.Minute) },
			func(p *standin.Press) { p.Team = "T0OTHER" },
			func(p *standin.Press) { p.Member = "U0OTHER" },
			func(p *standin.Press) { p.Member = "" },
		} {
			press := m.Button(action).Press()
			change(&press)
			r.post(press.Callback(), http.StatusForbidden)
		}
	}
	altered := m.Button("deny").Press().Callback()
	altered.Body = strings.Replace(altered.Body, "deny", "approve", 1)
	r.post(altered, http.StatusForbidden)
	r.post(standin.Block{ActionID: "approve", Value: id + " another-card"}.Press().Callback(), http.StatusConflict)
	want(t, "state", r.get(id).State, approval.Pending)
}

func TestReplayedSlackPressIsNotJudgedAgain(t *testing.T) {
	r := start(t, "", "slack")
	id, _ := r.inSlack("refund", `{"order":"1"}`)
	// A press that is refused shows whether it was judged.
	press := standin.Block{ActionID: "approve", Value: id + " another-card"}.Press().Callback()
	r.post(press, http.StatusConflict)
	r.post(press, http.StatusOK)
	press.Header.Set("X-Slack-Signature", "v0="+strings.ToUpper(press.Header.Get("X-Slack-Signature")[3:]))
	r.post(press, http.StatusOK)
	want(t, "state", r.get(id).State, approval.Pending)
}

func TestNoPressCountsWhereNoButtonWasOffered(t *testing.T) {
	for name, c := range map[string]struct{ overlay, channel, tool, args string }{
		"tier verify": {"", "slack", "delete_environment", `{}`},
		"short code":  {"clients: [{id: agent, short_code: true}]", "slack", "refund", `{}`},
		"large card":  {"", "slack", "refund", `{"note":"` + strings.Repeat("x", 5000) + `"}`},
		"many values": {"", "slack", "refund", `{"items":[` + strings.Repeat("1,", 500) + `1]}`},
		"turned off":  {"", "slack, buttons: false", "refund", `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, c.overlay, c.channel)
			id, m := r.inSlack(c.tool, c.args)
			want(t, "button", m.Button("approve").Type, "")
			r.post(standin.Block{ActionID: "approve", Value: id + " " + r.get(id).Request.CardDigest}.Press().Callback(), http.StatusForbidden)
			want(t, "state", r.get(id).State, approval.Pending)
		})
	}
}

func TestSlackShowsEveryArgumentBesideItsButtons(t *testing.T) {
	r := start(t, "", "slack")
	note := strings.Repeat("word ", 200) + "the end"
	_, m := r.inSlack("refund", `{"order":"A1","account":"DE00123456786789","to":{"name":"Sample","tags":["x1"]},"note":"`+note+`"}`)
	holds(t, m.Unfolded(), "A1", "•••• 6789", "to › name\nSample", "x1", note, "refund")
	want(t, "button", m.Button("approve").Type, "button")
	want(t, "the masked part is shown", strings.Contains(m.Shown(), "DE00"), false)
}

func TestPressIsAnOutageWhileSlackCannotNameItsWorkspace(t *testing.T) {
	r := start(t, "", "slack")
	r.Slack.OnlyPosts.Store(true)
	id, m := r.inSlack("refund", `{}`)
	r.post(m.Button("approve").Press().Callback(), http.StatusServiceUnavailable)
	want(t, "state", r.get(id).State, approval.Pending)
}

const textFirst = "routing: [{channels: [sms]}, {channels: [slack], after: 1m}, {channels: [fcm], after: 2m}]"

func TestUndeliveredTextStartsTheNextStepOnce(t *testing.T) {
	r := start(t, textFirst, "sms", "slack", "fcm")
	id := r.refund("1")
	r.await(id, "pending sms:sent/1 slack:waiting/0 fcm:waiting/0")
	text := r.Twilio.Messages()[0]
	for range 3 {
		r.post(text.Report("undelivered", "21610", standin.TwilioToken), http.StatusNoContent)
		r.await(id, "pending sms:failed/1 slack:sent/1 fcm:waiting/0")
	}
	want(t, "third step", r.dueIn(id, 2), 2*time.Minute)
	want(t, "dead addresses", strings.Join(r.profile().Unreachable, " "), phone)
}

func TestForgedStaleOrMovedReportChangesNothing(t *testing.T) {
	r := start(t, "", "sms")
	first := r.refund("1")
	r.await(first, "pending sms:sent/1")
	second := r.refund("2")
	r.await(second, "pending sms:sent/1")
	text, other := r.Twilio.Messages()[0], r.Twilio.Messages()[1]

	r.post(text.Report("failed", "21610", "othertoken"), http.StatusForbidden)
	moved := text.Report("failed", "21610", standin.TwilioToken)
	moved.URL = other.StatusCallback
	r.post(moved, http.StatusForbidden)
	other.SID = text.SID
	r.post(other.Report("failed", "21610", standin.TwilioToken), http.StatusNoContent)
	for _, status := range []string{"sent", "delivered", "failed"} {
		r.post(text.Report(status, "21610", standin.TwilioToken), http.StatusNoContent)
	}
	want(t, "first", r.summary(first), "pending sms:sent/1")
	want(t, "second", r.summary(second), "pending sms:sent/1")
	want(t, "dead addresses", len(r.profile().Unreachable), 0)
}

func TestReportMayOvertakeItsTryButNotOutliveIt(t *testing.T) {
	r := start(t, "", "sms, timeout: 1m")
	r.Twilio.FailNext(unavailable, standin.Fault{Hang: true})
	id := r.refund("1")
	r.await(id, "pending sms:waiting/1")
	r.advance(time.Second)
	r.until("the second try", func() bool { return r.Twilio.Tries() == 2 })
	report := func(try string) standin.Callback {
		text := standin.Text{SID: "SM1", To: phone, StatusCallback: r.Config.URL("/channels/sms/status?approval=" + id + "&delivery=0&try=" + try)}
		return text.Report("failed", "30007", standin.TwilioToken)
	}
	r.post(report("1"), http.StatusNoContent)
	want(t, "after the old report", r.summary(id), "pending sms:waiting/1")
	r.post(report("2"), http.StatusNoContent)
	want(t, "after the early report", r.summary(id), "undeliverable sms:failed/2")
}
