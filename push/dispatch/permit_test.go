package dispatch_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/testbed/standin"
)

const permitted = "tools: {write: {tier: tap, title: 'Write {path}', permit: {for: 1h, uses: 5, same: [path]}}}\n"

// gate asks as an agent's guard does, which is the only way that can use a permit.
func (r *rig) gate(user, tool, args string, changes ...func(*service.Submission)) (id string) {
	r.t.Helper()
	return r.submit(user, tool, args, append(changes, func(s *service.Submission) { s.Route, s.Scopes = approval.RouteGate, nil })...)
}

func TestAPermitIsGrantedAndRevokedInTheChat(t *testing.T) {
	eachChat(t, permitted, []string{"u1"}, func(t *testing.T, c *chat) {
		id := c.gate("u1", "write", `{"path":"notes","text":"one"}`)
		offer := c.get(id).Request.Card.Permit
		m := c.prompted("u1", "Write notes", "Approve and allow")
		holds(t, m.text, append(offer.Covers, offer.Label, "up to 4 more calls to write", "path must be the same")...)
		want(t, "a stranger's press is taken", m.buttons["Approve and allow"]("bob"), false)
		m.buttons["Approve and allow"]("u1")
		closed := c.prompted("u1", "You also allowed", "Revoke the permit")
		holds(t, closed.text, offer.Covers...)
		want(t, "a call like it", c.get(c.gate("u1", "write", `{"path":"notes","text":"two"}`)).State, approval.Issued)

		c.advance(50 * time.Minute)
		want(t, "a stranger's press is taken", closed.buttons["Revoke the permit"]("bob"), false)
		closed.buttons["Revoke the permit"]("u1")
		if c.name == "ntfy" {
			// The press itself takes the notification away.
			c.until("the permit's end", func() bool {
				left, err := c.Service.Permits(t.Context(), "u1")
				return err == nil && len(left) == 0
			})
		} else {
			want(t, "buttons after that", len(c.sees("u1", "has ended. Any other permit of yours still applies.").buttons), 0)
		}
		want(t, "a call like it", c.get(c.gate("u1", "write", `{"path":"notes","text":"three"}`)).State, approval.Pending)
	})
}

// The rewrite that adds the button first waits out a double tap, so a revocation can overtake it.
func TestAPermitThatIsRevokedAtOnceLeavesNoButton(t *testing.T) {
	const halfADoubleTap = 250 * time.Millisecond
	c := &chat{rig: start(t, chatUsers+permitted, "slack"), name: "slack"}
	id := c.gate("u1", "write", `{"path":"notes"}`)
	c.prompted("u1", "Write notes", "Approve and allow").buttons["Approve and allow"]("u1")
	c.awaitState(id, approval.Approved)
	time.Sleep(halfADoubleTap)
	_, err := c.Service.RevokePermit(t.Context(), "u1", id, "u1")
	c.must(err)
	time.Sleep(3 * halfADoubleTap)
	want(t, "buttons", len(c.shows("u1", "has ended. Any other permit of yours still applies.").buttons), 0)
}

func TestAPlainYesGrantsNoPermit(t *testing.T) {
	eachChat(t, permitted, []string{"u1"}, func(t *testing.T, c *chat) {
		id := c.gate("u1", "write", `{"path":"notes","text":"one"}`)
		c.prompted("u1", "Write notes", "Approve").buttons["Approve"]("u1")
		c.awaitState(id, approval.Approved)
		want(t, "a call like it", c.get(c.gate("u1", "write", `{"path":"notes","text":"two"}`)).State, approval.Pending)
	})
}

func TestAPermitThatTheMessageCannotShowIsLeftToThePage(t *testing.T) {
	r := start(t, permitted, "slack")
	id := r.gate("u1", "write", `{"path":"notes"}`, func(s *service.Submission) { s.Call.Resource = strings.Repeat("r", 700) })
	r.await(id, "pending slack:sent/1")
	m := r.Slack.Messages()[0]
	want(t, "the button", m.Button("permit").Type, "")
	r.post(standin.Block{ActionID: "permit", Value: m.Button("approve").Value}.Press().Callback(), http.StatusForbidden)
	want(t, "state", r.get(id).State, approval.Pending)
}

func TestAPermitFromThePageCanBeRevokedInAMessageWithNoApproveButton(t *testing.T) {
	r := start(t, permitted, "slack, link_approves: true")
	id := r.gate("u1", "write", `{"path":"notes","text":"`+strings.Repeat("x", 5000)+`"}`)
	r.await(id, "pending slack:sent/1")
	want(t, "the button", r.Slack.Messages()[0].Button("permit").Type, "")
	_, err := r.Service.Decide(t.Context(), id, &approval.Answer{Decision: approval.Approve, Permit: true, Card: r.get(id).Request.CardDigest, Via: "slack"})
	r.must(err)
	r.until("the rewrite", func() bool { return len(r.Slack.Messages()) == 2 })
	r.post(r.Slack.Messages()[1].Button("revoke").Press().Callback(), http.StatusOK)
	left, err := r.Service.Permits(t.Context(), "u1")
	r.must(err)
	want(t, "permits", len(left), 0)
}
