package sms

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/faulttest"
	"github.com/argseal/argseal/push/pushtest"
)

func start(tb testing.TB, change func(*Config)) (*standin.Twilio, *Channel, *push.Message) {
	vendor := standin.NewTwilio(tb)
	config := Config{AccountSID: standin.TwilioSID, AuthToken: standin.TwilioToken, From: standin.TwilioFrom, BaseURL: vendor.URL}
	if change != nil {
		change(&config)
	}
	channel, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	return vendor, channel, pushtest.Prompt("+12025550123")
}

func TestTextIsOneSegmentWithNoArgument(t *testing.T) {
	// The SDK reads these, and they must not undo base_url.
	t.Setenv("TWILIO_REGION", "au1")
	vendor, channel, m := start(t, nil)
	ref := pushtest.Send(t, channel, m)
	got := vendor.Messages()[0]
	if want := "Support line asks for your approval. Answer within 5 min.\n" + m.URL; got.Body != want || segments(got.Body) != 1 {
		t.Errorf("body = %q", got.Body)
	}
	if got.SID != ref || got.Validity != 300 || got.From != standin.TwilioFrom {
		t.Errorf("got %+v, ref %q", got, ref)
	}
}

func TestWordingGivesWayToSaveASegment(t *testing.T) {
	m := pushtest.Prompt("")
	name := "The customer’s very long – and curly – support line"
	m.Words.Subject, m.Words.Brief = name+" asks for your approval", name+": approve? 5 min left"
	if text := compose(m, false); segments(text) != 1 || !strings.HasPrefix(text, "The customer's") {
		t.Errorf("%d segments: %q", segments(text), text)
	}
}

func TestSegments(t *testing.T) {
	for _, c := range []struct {
		char        string
		count, want int
	}{{"a", 160, 1}, {"a", 161, 2}, {"é", 306, 2}, {"a", 307, 3}, {"€", 80, 1}, {"€", 81, 2}, {"ó", 70, 1}, {"ó", 71, 2}, {"😀", 35, 1}, {"😀", 36, 2}} {
		if got := segments(strings.Repeat(c.char, c.count)); got != c.want {
			t.Errorf("%d of %s: %d segments, want %d", c.count, c.char, got, c.want)
		}
	}
}

func TestTitleOnRequestCannotAddALinkOrPassTheLimits(t *testing.T) {
	vendor, channel, m := start(t, func(c *Config) { c.ShowTitle, c.From = true, "MG"+strings.Repeat("0", 32) })
	m.Card.Title, m.Expires = "Refund\nhttps://pay.example.net/a/x "+strings.Repeat("x", 5000), m.Time.Add(48*time.Hour)
	pushtest.Send(t, channel, m)
	got := vendor.Messages()[0]
	if !strings.Contains(got.Body, "Refund https(:)//pay(.)example(.)net") || !strings.HasSuffix(got.Body, "\n"+m.URL) || got.Validity != 36_000 || got.Service == "" {
		t.Errorf("got %+v", got)
	}
}

func TestCountriesGoByTheWholeNumber(t *testing.T) {
	vendor, channel, m := start(t, func(c *Config) { c.Countries = []string{"US", "GB"} })
	pushtest.Send(t, channel, m)
	for _, m.To = range []string{"+18765550123", "+33199001234", "+999"} {
		pushtest.Fail(t.Context(), t, channel, m, push.Refused)
	}
	if vendor.Tries() != 1 {
		t.Errorf("Twilio saw %d texts", vendor.Tries())
	}
	if _, err := New(Config{Countries: []string{"UK"}}); err == nil || !strings.Contains(err.Error(), "GB") {
		t.Errorf("UK: got %v", err)
	}
}

func TestFailures(t *testing.T) {
	cases := append(faulttest.HTTP(), []faulttest.Case{
		{Fault: standin.TwilioError(429, 20429).RetryAfter("3"), Says: "20429", Wait: 3 * time.Second},
		{Fault: standin.TwilioError(401, 20003), Cause: push.Misconfigured, Says: "20003"},
		{Fault: standin.TwilioError(500, 20500), Says: "20500"},
		{Fault: standin.Fault{Status: 201, Body: "{}"}, Says: "does not confirm"},
	}...)
	for code, cause := range map[int]push.Cause{
		21211: push.DeadAddress, 21610: push.DeadAddress, 21614: push.DeadAddress, 21612: push.Refused, 29999: push.Refused,
		21408: push.Misconfigured, 21212: push.Misconfigured, 21606: push.Misconfigured, 21611: push.Temporary,
	} {
		cases = append(cases, faulttest.Case{Fault: standin.TwilioError(400, code), Cause: cause, Says: strconv.Itoa(code)})
	}
	faulttest.Check(t, cases, func(t *testing.T) (faulttest.Vendor, push.Channel, *push.Message) { return start(t, nil) })
}

func sampleText() standin.Text {
	return standin.Text{SID: "SM1", To: "+12025550123", StatusCallback: "https://approve.example.com/status?approval=a&try=1"}
}

func TestReports(t *testing.T) {
	_, channel, _ := start(t, nil)
	read := func(status, code string) *Report {
		post := sampleText().Report(status, code, standin.TwilioToken)
		report, err := channel.ReadReport(post.URL, post.Header, []byte(post.Body))
		if err != nil || report.Ref != "SM1" {
			t.Fatalf("%s: got %+v, %v", status, report, err)
		}
		return report
	}
	if r := read("sent", ""); r.Delivered || r.Failure != nil {
		t.Errorf("sent: %+v", r)
	}
	if r := read("delivered", ""); !r.Delivered || r.Failure != nil {
		t.Errorf("delivered: %+v", r)
	}
	for code, cause := range map[string]push.Cause{"": push.Refused, "30003": push.Refused, "30006": push.Refused, "21610": push.DeadAddress, "30007": push.Refused} {
		for _, status := range []string{"undelivered", "failed"} {
			if f := read(status, code).Failure; f == nil || f.Cause != cause || !strings.Contains(f.Reason, code) {
				t.Errorf("%s %s: %+v", status, code, f)
			}
		}
	}
}

// Whatever is changed in a signed report, it is refused or reads the same.
func FuzzReadReport(f *testing.F) {
	_, channel, _ := start(f, nil)
	post := sampleText().Report("delivered", "", standin.TwilioToken)
	signature := post.Header.Get("X-Twilio-Signature")
	f.Add(post.Body, signature)
	f.Add(post.Body+"&MessageStatus=failed", signature)
	f.Add("MessageStatus=failed&"+post.Body, signature)
	f.Add("%zz;&==", "")
	f.Fuzz(func(t *testing.T, body, signature string) {
		report, err := channel.ReadReport(post.URL, http.Header{"X-Twilio-Signature": {signature}}, []byte(body))
		if err == nil && report.Failure != nil {
			t.Errorf("%q reads as %+v", body, report)
		}
	})
}

func TestAnAPIKeySendsButChecksNoReport(t *testing.T) {
	_, channel, m := start(t, func(c *Config) { c.AuthToken, c.APIKey, c.APISecret = "", standin.TwilioKey, standin.TwilioKeySecret })
	pushtest.Send(t, channel, m)
	post := sampleText().Report("failed", "21610", "")
	if report, err := channel.ReadReport(post.URL, post.Header, []byte(post.Body)); err == nil {
		t.Errorf("a report signed with no token reads as %+v", report)
	}
}
