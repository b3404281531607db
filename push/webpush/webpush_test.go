package webpush_test

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/argseal/argseal/internal/httpx/outbound"
	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/faulttest"
	"github.com/argseal/argseal/push/pushtest"
	"github.com/argseal/argseal/push/webpush"
)

func start(t *testing.T, change func(*webpush.Config)) (*standin.WebPush, push.Channel, *push.Message) {
	private, err := webpush.GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	config := webpush.Config{
		Contact: "admin@example.com", Hosts: []string{"127.0.0.1"}, Transport: outbound.New(outbound.Options{Loopback: true}).Transport,
		Key: func(context.Context) (*webpush.Key, error) { return webpush.ParseKey(private) },
	}
	if change != nil {
		change(&config)
	}
	vendor := standin.NewWebPush(t)
	s := vendor.Subscribe()
	return vendor, webpush.New(config), pushtest.Prompt(webpush.Address(s.Endpoint, s.P256DH, s.Auth))
}

func TestBrowserCanReadThePrompt(t *testing.T) {
	for _, title := range []string{"Refund", strings.Repeat("\x01\"", 5000)} {
		vendor, channel, m := start(t, nil)
		m.Card.Title = title
		pushtest.Send(t, channel, m)
		got := vendor.Messages()[0]
		var shown map[string]string
		if err := json.Unmarshal([]byte(got.Payload), &shown); err != nil {
			t.Fatal(err)
		}
		if got.TTL != 300 || got.Urgency != "high" || shown["url"] != m.URL || shown["title"] != m.Words.Subject || shown["tag"] != m.Approval ||
			!strings.HasPrefix(shown["body"], title[:6]) || !strings.HasSuffix(shown["body"], m.Words.Body) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestEachServiceGetsOneVAPIDTokenForManyMessages(t *testing.T) {
	vendor, channel, m := start(t, nil)
	other := standin.NewWebPush(t)
	for _, s := range []person.Subscription{vendor.Subscribe(), other.Subscribe(), vendor.Subscribe()} {
		m.To = webpush.Address(s.Endpoint, s.P256DH, s.Auth)
		pushtest.Send(t, channel, m)
	}
	if got := vendor.Messages(); got[0].Authorization != got[1].Authorization {
		t.Error("the token was signed again")
	}
}

func TestFailures(t *testing.T) {
	cases := faulttest.HTTP()
	for status, cause := range map[int]push.Cause{
		404: push.DeadAddress, 410: push.DeadAddress, 400: push.Refused, 413: push.Refused, 401: push.Misconfigured, 403: push.Misconfigured, 500: push.Temporary,
		406: push.Temporary,
	} {
		cases = append(cases, faulttest.Case{Fault: standin.Fault{Status: status}, Cause: cause, Says: strconv.Itoa(status)})
	}
	faulttest.Check(t, cases, func(t *testing.T) (faulttest.Vendor, push.Channel, *push.Message) { return start(t, nil) })
}

func TestSendNeedsBothAListedHostAndTheGuard(t *testing.T) {
	for cause, change := range map[push.Cause]func(*webpush.Config){
		push.Refused:       func(c *webpush.Config) { c.Hosts = nil },
		push.Misconfigured: func(c *webpush.Config) { c.Transport = outbound.New(outbound.Options{}).Transport },
	} {
		vendor, channel, m := start(t, change)
		if pushtest.Fail(t.Context(), t, channel, m, cause); vendor.Tries() != 0 {
			t.Errorf("cause %d: the message was sent", cause)
		}
	}
}

// Check only reads its text: nothing here is sent.
func TestSubscriptionsAreChecked(t *testing.T) {
	channel, s := webpush.New(webpush.Config{Hosts: []string{"*.push.example.com"}}), standin.NewWebPush(t).Subscribe()
	for endpoint, want := range map[string]bool{
		"https://fcm.googleapis.com/fcm/send/x": true, "https://updates.push.services.mozilla.com/wpush/v2/x": true,
		"https://WEB.push.apple.com/x": true, "https://wns2.notify.windows.com/w/?token=x": true, "https://eu.push.example.com:8443/x": true,
		"http://fcm.googleapis.com/x": false, "https://fcm.googleapis.com:8443/x": false, "https://fcm.googleapis.com.example.net/x": false,
		"https://fcm.googleapis.com@example.net/x": false, "https://notpush.example.com/x": false, "https://example.net/.push.apple.com": false,
		"https://fcm.googleapis.com/a b": false, "https://fcm.googleapis.com/" + strings.Repeat("x", 2048): false, "": false,
	} {
		if err := channel.Check(endpoint, s.P256DH, s.Auth); (err == nil) != want {
			t.Errorf("%.60s: got %v", endpoint, err)
		}
	}
	for _, keys := range [][2]string{{"", s.Auth}, {s.P256DH, ""}, {s.Auth, s.P256DH}, {"B" + strings.Repeat("A", 86), s.Auth}} {
		if channel.Check("https://eu.push.example.com/x", keys[0], keys[1]) == nil {
			t.Errorf("the keys %q pass", keys)
		}
	}
}

func FuzzCheck(f *testing.F) {
	channel, s := webpush.New(webpush.Config{}), standin.NewWebPush(f).Subscribe()
	f.Add("https://fcm.googleapis.com/x")
	f.Add(`https://example.net\@fcm.googleapis.com/#.push.apple.com`)
	f.Fuzz(func(t *testing.T, endpoint string) {
		if channel.Check(endpoint, s.P256DH, s.Auth) != nil {
			return
		}
		if u, err := url.Parse(endpoint); err != nil || u.Scheme != "https" || !strings.HasSuffix(strings.ToLower(u.Hostname()), ".com") {
			t.Errorf("%q passes", endpoint)
		}
	})
}
