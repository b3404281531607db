package voice_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
)

func TestNothingThePersonDoesShowsBeforeSignIn(t *testing.T) {
	t.Parallel()
	const hold = 400 * time.Millisecond
	l := open(t, testbed.Options{Config: "limits: {prompts_per_minute: 2}\nplatforms: [{id: json, hold: 400ms, short_code: true}]"})
	digits := regexp.MustCompile(`\d`)
	stranger := digits.ReplaceAllString(string(l.dial("json", strangeNumber).use("refund", refund(1))), "N")
	if !strings.Contains(stranger, "N N N N") {
		t.Fatalf("a stranger heard no code: %s", stranger)
	}
	listen := func(c *call, when string) heard {
		started := time.Now()
		h := c.use("refund", refund(1))
		if took := time.Since(started); digits.ReplaceAllString(string(h), "N") != stranger || took < hold {
			t.Fatalf("%s, the caller heard %s after %s", when, h, took)
		}
		return h
	}
	denied, reported := l.dial("json", knownNumber), l.dial("json", knownNumber)
	before := listen(denied, "while pending")
	listen(reported, "while pending")
	listen(l.dial("json", knownNumber), "over the limit")
	l.decide(denied.signInPrompt(1).Approval, "deny")
	if after := listen(denied, "after a denial"); after != before {
		t.Fatalf("a denial changed %s to %s", before, after)
	}
	l.decide(reported.signInPrompt(1).Approval, "report")
	muted := l.dial("json", knownNumber)
	if first, second := listen(muted, "after a report"), listen(muted, "after a report"); first != second {
		t.Fatalf("a refused sign-in changed from %s to %s", first, second)
	}
}

func TestForgedCallsCannotFloodThePerson(t *testing.T) {
	t.Parallel()
	l := open(t, testbed.Options{Config: "limits: {pending: 2}"})
	for range 6 {
		l.dial("json", knownNumber).want("sign_in", "refund", refund(1))
	}
	events := strings.Join(l.Events(""), "")
	if asked := strings.Count(events, `"type":"approval.pending"`); asked != 2 {
		t.Errorf("the person was asked %d times", asked)
	}
	if strings.Contains(events, knownNumber) {
		t.Error("the audit log holds the caller's number")
	}
}

func TestTheSpokenCodeSignsTheCallerIn(t *testing.T) {
	t.Parallel()
	c := open(t, testbed.Options{Config: "platforms: [{id: json, short_code: true}]"}).dial("json", knownNumber)
	_, code, _ := strings.Cut(c.want("sign_in", "argseal_sign_in", "{}").get("say"), "Your code is ")
	prompt := c.signInPrompt(1)
	c.Anyone().Decide(prompt, "approve").Want(http.StatusForbidden, "wrong_code")
	form := url.Values{"card": {prompt.Card}, "decision": {"approve"}, "code": {strings.TrimSuffix(code, ".")}}
	c.Anyone().With("Accept", "application/json").Form(prompt.URL, form).Want(http.StatusOK, "")
	c.until("signed_in", "argseal_sign_in", "{}")
}

func TestASignInIsBoundToItsPlatformCallAndUser(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		l := open(t, testbed.Options{Store: store, Config: `users: [{id: u2, phone: "+12025550124"}]`})
		c := l.dial("json", knownNumber).signIn()
		narrated := c.want("confirm", "add_calendar_hold", `{"day":"Monday"}`)
		c.until("succeeded", "get_balance", "{}")

		// The same person, signed in to another phone call, has not heard the narration.
		second := l.dial("json", knownNumber).signIn()
		second.want("refused", "argseal_confirm", spoken("yes", narrated.id()))
		otherPlatform, otherNumber := *c, *c
		otherPlatform.kind, otherNumber.from = "retell", "+12025550124"
		for _, other := range []call{otherPlatform, otherNumber} {
			other.want("sign_in", "get_balance", "{}")
			other.want("sign_in", "argseal_confirm", spoken("yes", narrated.id()))
		}
		l.wantRuns("add_calendar_hold")

		l.MustRun("users", "disable", "u1")
		c.want("sign_in", "get_balance", "{}")
		l.MustRun("users", "enable", "u1")
		// This call made no request while the user was disabled.
		second.want("sign_in", "get_balance", "{}")
	})
}

func TestASignInRunsOut(t *testing.T) {
	t.Parallel()
	c := open(t, testbed.Options{Config: "platforms: [{id: json, sign_in_ttl: 1s}]"}).dial("json", knownNumber)
	c.want("sign_in", "argseal_sign_in", "{}")
	c.decide(c.signInPrompt(1).Approval, "approve")
	testbed.Eventually(t, "a second request to sign in", func() bool {
		return c.use("argseal_sign_in", "{}").get("status") == "sign_in" && len(c.signInPrompts()) == 2
	})
	c.want("sign_in", "get_balance", "{}")
}

func TestOnlyFreshlySignedRequestsAreTaken(t *testing.T) {
	t.Parallel()
	l := open(t, testbed.Options{})
	for _, kind := range kinds {
		c := l.dial(kind, knownNumber)
		route, body := "/voice/"+kind, c.body("opening_hours", "{}")
		refused := map[string]testbed.Client{
			"no credential": l.Anyone(), "a client's": l.Agent, "a wrong bearer": l.Anyone().With("Authorization", "Bearer wrong"),
			"an empty bearer": l.Anyone().With("Authorization", "Bearer "),
		}
		if kind != "elevenlabs" {
			refused["an old time"] = c.signed(body, time.Now().Add(-6*time.Minute))
			refused["a time to come"] = c.signed(body, time.Now().Add(7*time.Minute))
			refused["another body"] = c.signed(body+" ", time.Now())
			refused["a replay"] = c.signed(body, time.Now())
			refused["a replay"].JSON(route, "%s", body).Want(http.StatusOK, "")
		}
		for name, client := range refused {
			if reply := client.JSON(route, "%s", body); reply.Status != http.StatusUnauthorized {
				t.Errorf("%s with %s: got %d %s", kind, name, reply.Status, reply.Body)
			}
		}
		// On the other routes it could name any user, so it has no credential there.
		for _, secret := range []string{"", platformSecret, testbed.HookSecret} {
			if reply := l.Client(kind, secret).JSON("/gate", `{"login_hint":"u1","tool":"get_balance","args":{}}`); reply.Status != http.StatusUnauthorized {
				t.Errorf("%s at /gate: got %d %s", kind, reply.Status, reply.Body)
			}
		}
	}
	l.Anyone().JSON("/voice/nosuch", "{}").Want(http.StatusNotFound, "not_found")
}

func TestVapiGetsAnAnswerForEachCallOfABatch(t *testing.T) {
	t.Parallel()
	c := open(t, testbed.Options{}).dial("vapi", knownNumber).signIn()
	reply := c.post(c.batch(
		`{"id":"a","name":"refund","parameters":`+refund(1)+`}`,
		`{"id":"b","name":"refund","arguments":`+refund(2)+`}`,
		`{"id":"c","name":"refund","arguments":"{\"amount\":100000000000000000001}"}`,
		`{"id":"d","name":"add_calendar_hold"}`,
	)).Want(http.StatusOK, "")
	for path, want := range map[string]string{"0": "a pending", "1": "b pending", "2": "c refused", "3": "d confirm"} {
		result := reply.Field("results." + path)
		if got := testbed.Field(result, "toolCallId") + " " + heard(testbed.Field(result, "result")).get("status"); got != want {
			t.Errorf("got %s, want %s", result, want)
		}
	}
}

func TestAPlatformHoldsOnlyItsOwnScopes(t *testing.T) {
	t.Parallel()
	l := open(t, testbed.Options{Config: "tools: {refund: {scopes: [pay]}}\nplatforms: [{id: json, scopes: [pay]}]"})
	l.dial("json", knownNumber).signIn().want("pending", "refund", refund(1))
	l.dial("retell", knownNumber).signIn().want("refused", "refund", refund(1))
}
