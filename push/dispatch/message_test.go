package dispatch_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/notice"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push/webpush"
)

func TestPromptsAreInTheCardsLanguage(t *testing.T) {
	r := start(t, "users: [{id: u1, locale: es-MX}, {id: u2, locale: ar, email: second@example.com}]", "sms", "email")
	r.await(r.refund("1"), "pending sms:sent/1 email:sent/1")
	holds(t, r.Twilio.Messages()[0].Body, "Support line te pide aprobar una solicitud. Tienes 5 min para responder.\n")
	r.await(r.submit("u2", "refund", `{}`), "pending email:sent/1")
	holds(t, r.SMTP.Messages()[1].HTML, `lang="ar" dir="rtl"`, "موافقتك")
}

func TestEveryEndOfTheWaitHasWords(t *testing.T) {
	words := locale.Builtin().For()
	for _, state := range []approval.State{
		approval.Approved, approval.Issued, approval.Redeemed, approval.Denied, approval.Unverified, approval.Abandoned,
		approval.Expired, approval.Undeliverable, approval.Lapsed, approval.Superseded, approval.Cancelled,
	} {
		want(t, string(state), words.Has("prompt.closed."+string(state)), state.Follows(approval.Pending))
	}
}

func TestEmailedLinkAloneDeniesButDoesNotApprove(t *testing.T) {
	r := start(t, "", "email")
	id := r.refund("1")
	want(t, "refused", refusal.Is(r.decide(id, approval.Approve, "email"), refusal.NeedsDevice), true)
	r.must(r.decide(id, approval.Deny, "email"))
	r.open("", "email, link_approves: true")
	r.must(r.decide(r.refund("2"), approval.Approve, "email"))
}

func TestNoticeGoesToTheOldAddressesOnEveryChannel(t *testing.T) {
	r := start(t, "routing: [{channels: [slack]}]", "sms", "email", "webhook", "slack", "fcm")
	r.setProfile(person.Profile{Channels: []string{"slack"}})
	r.Twilio.FailNext(unavailable)
	before := *r.user("u1")
	before.Phone = "+12025550199"
	r.must(r.Records.Change(t.Context(), "u1", func(c *records.Change) error {
		notice.Send(c, notice.Notice{Kind: notice.DeviceAdded, User: before, Device: "Sample phone"})
		return nil
	}))
	r.until("the notices", func() bool {
		r.advance(10 * time.Millisecond)
		return len(r.Twilio.Messages())*len(r.SMTP.Messages())*len(r.Webhook.Messages())*len(r.Slack.Messages())*len(r.FCM.Messages()) == 1
	})
	want(t, "number", r.Twilio.Messages()[0].To, before.Phone)
	want(t, "topic", testbed.Field(r.posted("user.notice")[0].Body, "data.notice"), "device_added")
	for _, text := range []string{r.Twilio.Messages()[0].Body, r.SMTP.Messages()[0].Text, r.Slack.Messages()[0].Shown(), r.FCM.Messages()[0].Data["body"]} {
		holds(t, text, "A new device", "Sample phone", "localhost:8080")
	}
}

func TestDeviceNameCannotMentionOrLink(t *testing.T) {
	r := start(t, "", "sms", "email", "slack")
	r.must(r.Records.Change(t.Context(), "u1", func(c *records.Change) error {
		notice.Send(c, notice.Notice{Kind: notice.DeviceAdded, User: person.User{ID: "u1", Phone: phone, Email: standin.SlackEmail}, Device: "<!here>\nhttps://undo.example.net"})
		return nil
	}))
	r.until("the notices", func() bool { return len(r.Twilio.Messages())*len(r.SMTP.Messages())*len(r.Slack.Messages()) == 1 })
	for _, text := range []string{r.Twilio.Messages()[0].Body, r.SMTP.Messages()[0].Text, r.Slack.Messages()[0].Text} {
		want(t, "a link in "+text, strings.Contains(text, "example.net") || strings.Contains(text, "://"), false)
	}
	want(t, "a mention", strings.Contains(r.Slack.Messages()[0].Text, "<!"), false)
}

func TestWebPushKeyLastsAndDeadSubscriptionsGo(t *testing.T) {
	r := start(t, "", "web_push")
	key, err := r.Dispatcher.WebPushKey(t.Context())
	r.must(err)
	live, dead := r.WebPush.Subscribe(), r.WebPush.Subscribe()
	for _, s := range []person.Subscription{live, dead, live} {
		r.must(r.Dispatcher.Subscribe(t.Context(), "u1", s))
	}
	r.open("", "web_push")
	r.WebPush.FailAlways(standin.Fault{Status: http.StatusGone}.For(dead.Endpoint))
	r.await(r.refund("1"), "pending web_push:sent/1")
	want(t, "pushes", len(r.WebPush.Messages()), 1)
	want(t, "key", r.WebPush.Messages()[0].Key, key)
	want(t, "subscriptions", len(r.profile().Subscriptions), 1)
	r.must(r.Dispatcher.Unsubscribe(t.Context(), "u1", live.Endpoint))
	want(t, "next request", r.summary(r.refund("2")), "undeliverable")
}

func TestConfiguredWebPushKeyIsUsed(t *testing.T) {
	private, _ := webpush.GenerateKey()
	r := start(t, "", "web_push, private_key: "+strconv.Quote(private))
	pair, err := webpush.ParseKey(private)
	r.must(err)
	key, err := r.Dispatcher.WebPushKey(t.Context())
	r.must(err)
	want(t, "key", key, pair.Public)
}

func TestSubscriptionsAreCheckedAndBounded(t *testing.T) {
	r := start(t, "", "web_push")
	var last person.Subscription
	for range 12 {
		last = r.WebPush.Subscribe()
		r.must(r.Dispatcher.Subscribe(t.Context(), "u1", last))
	}
	foreign := last
	foreign.Endpoint = "https://push.example.net/x"
	want(t, "refused", refusal.Is(r.Dispatcher.Subscribe(t.Context(), "u1", foreign), refusal.InvalidRequest), true)
	want(t, "kept", len(r.profile().Subscriptions), 10)
	want(t, "newest", r.profile().Subscriptions[9], last)
}
