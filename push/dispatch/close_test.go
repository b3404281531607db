package dispatch_test

import (
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/testbed"
)

const oneOfTwoAndCarol = "tools: {pay: {tier: tap, title: 'Pay {to}', approvers: [{users: [alice, bob]}, {users: [carol]}]}}\n"

// shows waits until a user's newest message holds the text, and returns it.
func (c *chat) shows(user, text string) (newest shown) {
	c.t.Helper()
	c.until(user+"'s newest message to say "+text, func() bool {
		all := c.history(user)
		if len(all) > 0 {
			newest = all[len(all)-1]
		}
		return strings.Contains(newest.text, text)
	})
	return newest
}

// asksAgain waits until a user's newest message is a prompt, and reads it as far as Approve.
func (c *chat) asksAgain(user string) shown {
	c.t.Helper()
	text := "Answer within"
	if c.name == "ntfy" {
		text = "approve?"
	}
	return c.readOn(user, c.shows(user, text), "Approve")
}

func (r *rig) answerAs(id, person string, decision approval.Decision) {
	r.t.Helper()
	_, err := r.Service.Decide(r.t.Context(), id, &approval.Answer{Approver: person, Decision: decision, Card: r.ballot(id, person).Digest(), Via: "webhook"})
	r.must(err)
}

func TestAMessageLosesApproveWhileItsPlaceIsFilledAndCanStillDeny(t *testing.T) {
	eachChat(t, oneOfTwoAndCarol, finance, func(t *testing.T, c *chat) {
		id := c.gate("u1", "pay", `{"to":"Acme"}`)
		c.sees("bob", "Pay Acme")
		c.prompted("alice", "Pay Acme", "Approve").buttons["Approve"]("alice")
		filled := c.shows("bob", "Someone else has already approved")
		want(t, "bob can press Approve", filled.buttons["Approve"] != nil, false)
		filled.buttons["Deny"]("bob")
		c.awaitState(id, approval.Denied)
	})
}

func TestATakeBackGivesMessagesTheirButtonsBack(t *testing.T) {
	eachChat(t, oneOfTwoAndCarol, finance, func(t *testing.T, c *chat) {
		id := c.gate("u1", "pay", `{"to":"Acme"}`)
		c.sees("bob", "Pay Acme")
		c.prompted("alice", "Pay Acme", "Approve").buttons["Approve"]("alice")
		c.shows("alice", "Your approval is counted")
		c.shows("bob", "Someone else has already approved")

		c.answerAs(id, "alice", approval.Withdraw)
		c.asksAgain("bob")
		c.asksAgain("alice").buttons["Approve"]("alice")
		c.awaitVotes(id, "alice")
		if c.name == "telegram" {
			posted := 0
			for _, m := range c.Telegram.Messages() {
				if !m.Edit && strings.Contains(m.Text, "Pay Acme") {
					posted++
				}
			}
			want(t, "messages that were posted, and not edited", posted, len(finance))
		}
	})
}

func TestMessagesSayWhenAnApprovedCallIsTakenBack(t *testing.T) {
	const anyOfFinance = "tools: {pay: {tier: tap, title: 'Pay {to}', approvers: {group: finance}}}\n"
	eachChat(t, anyOfFinance, finance, func(_ *testing.T, c *chat) {
		id := c.gate("u1", "pay", `{"to":"Acme"}`)
		c.sees("bob", "Pay Acme")
		c.sees("carol", "Pay Acme")
		c.prompted("alice", "Pay Acme", "Approve").buttons["Approve"]("alice")
		c.shows("bob", "Approved by Sample Alice.")
		c.shows("carol", "Aprobada por Sample Alice.")

		c.answerAs(id, "alice", approval.Withdraw)
		c.shows("bob", "Denied by Sample Alice.")
		c.shows("carol", "Rechazada por Sample Alice.")
	})
}

func TestTheMessageOfABatchSaysWhenOneCallIsTakenBack(t *testing.T) {
	c := &chat{rig: start(t, chatUsers, "slack"), name: "slack"}
	ids := c.batch("alpha", "omega")
	c.prompted("u1", "in this list: 2", "Approve").buttons["Approve"]("u1")
	c.shows("u1", "You approved this request.")
	c.answerAs(ids[1], "u1", approval.Withdraw)
	c.shows("u1", "Open it to see what became of each.")
}

func TestTheMessageOfSomeoneWhoHasLeftLosesItsButtons(t *testing.T) {
	c := &chat{rig: start(t, chatUsers+twoOfFinance, "slack"), name: "slack"}
	c.gate("u1", "pay", `{"to":"Acme"}`)
	c.sees("alice", "Pay Acme")
	c.open(testbed.Overlay(t, chatUsers+twoOfFinance, "users: [{id: alice, groups: []}]"), "slack")
	c.advance(time.Minute)
	want(t, "alice's buttons", len(c.shows("alice", "no longer among those who may answer").buttons), 0)
}
