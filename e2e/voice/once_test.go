package voice_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/testbed"
)

func TestRacingRepeatsRunOnce(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		options := testbed.Options{Store: store}
		if store != testbed.SQLite {
			options.Nodes = 2
		}
		c := open(t, options).dial("vapi", knownNumber)
		race := func(tool, args string) {
			var racing sync.WaitGroup
			for i := range 10 {
				racer := *c
				racer.node = c.Nodes[i%len(c.Nodes)]
				racing.Go(func() { racer.use(tool, args) })
			}
			racing.Wait()
		}
		race("argseal_sign_in", "{}")
		c.signIn()
		for _, tool := range []string{"opening_hours", "get_balance"} {
			race(tool, "{}")
			c.until("succeeded", tool, "{}")
			c.wantRuns(tool, "{}")
		}
		race("refund", refund(1))
		c.decide(c.want("pending", "refund", refund(1)).id(), "approve")
		race("refund", refund(1))
		c.until("succeeded", "refund", refund(1))
		c.wantRuns("refund", refund(1))
		if asked := strings.Count(strings.Join(c.Events(""), ""), `"type":"approval.pending"`); asked != 2 {
			t.Fatalf("the person was asked %d times, for one sign-in and one refund", asked)
		}
	})
}

func TestAKilledNodeNeverSendsACallAgain(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		const config = `tools: {refund: {forward: {url: "${BACK_END}", secret: "` + testbed.HookSecret + `", timeout: 3s}}}`
		c := open(t, testbed.Options{Store: store, Config: config}).dial("json", knownNumber).signIn()
		asked := c.want("pending", "refund", refund(1))
		c.Hook.Prompt(asked.id())
		c.node.Restart()

		c.backEndDoes(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		c.decide(asked.id(), "approve")
		testbed.Eventually(t, "the forward", func() bool { return len(c.ran("refund")) > 0 })
		c.node.Restart()
		c.backEndDoes(nil)
		if h := c.until("unknown", "refund", refund(1)); h.get("say") != phrase.Unknown {
			t.Fatalf("got %s", h)
		}
		c.want("unknown", "refund", refund(1))
		c.wantRuns("refund", refund(1))
		if events := strings.Join(c.Events(asked.id()), ""); strings.Count(events, `"outcome.unknown"`) != 1 {
			t.Fatalf("the events are %s", events)
		}
	})
}

func TestWhatTheBackEndDoesIsToldAndNeverRetried(t *testing.T) {
	t.Parallel()
	c := open(t, testbed.Options{}).dial("json", knownNumber).signIn()
	answers := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "some words", status)
		}
	}
	for _, backEnd := range []struct {
		tool, status, result string
		does                 http.HandlerFunc
	}{
		{"get_text", "succeeded", "some words", answers(http.StatusOK)},
		{"get_dropped", "unknown", "", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"get_refused", "failed", "some words", answers(http.StatusUnprocessableEntity)},
		{"get_moved", "failed", "some words", answers(http.StatusTemporaryRedirect)},
		{"get_broken", "unknown", "", answers(http.StatusBadGateway)},
		{"get_later", "unknown", "", answers(http.StatusAccepted)},
	} {
		c.backEndDoes(backEnd.does)
		if h := c.until(backEnd.status, backEnd.tool, "{}"); h.get("result") != backEnd.result {
			t.Errorf("%s: got %s", backEnd.tool, h)
		}
		c.want(backEnd.status, backEnd.tool, "{}")
		c.wantRuns(backEnd.tool, "{}")
	}
}

func TestAReloadLetsAForwardFinish(t *testing.T) {
	t.Parallel()
	c := open(t, testbed.Options{}).dial("json", strangeNumber)
	release := make(chan struct{})
	c.backEndDoes(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	c.want("pending", "opening_hours", "{}")
	testbed.Eventually(t, "the forward", func() bool { return len(c.ran("opening_hours")) > 0 })
	// This is longer than other jobs get when their config is replaced.
	time.AfterFunc(3500*time.Millisecond, func() { close(release) })
	c.node.Reload()
	c.until("succeeded", "opening_hours", "{}")
	c.wantRuns("opening_hours", "{}")
}

func TestABackEndThatIsDownIsAFailureNotAnUnknown(t *testing.T) {
	t.Parallel()
	config := fmt.Sprintf(`tools: {opening_hours: {forward: {url: "http://127.0.0.1:%d", secret: %q}}}`, testbed.FreePort(t), testbed.HookSecret)
	open(t, testbed.Options{Config: config}).dial("json", strangeNumber).until("failed", "opening_hours", "{}")
}

func TestAnOutageIsNoDenialAndHidesNoStoredResult(t *testing.T) {
	t.Parallel()
	l := open(t, testbed.Options{Config: `tools: {refund: {describe: {url: "${BACK_END}", secret: "` + testbed.HookSecret + `", timeout: 10s}}}`})
	plain, vapi := l.dial("json", knownNumber).signIn(), l.dial("vapi", knownNumber).signIn()
	l.backEndDoes(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"facts":[]}`) })
	l.decide(plain.want("pending", "refund", refund(1)).id(), "approve")
	plain.until("succeeded", "refund", refund(1))

	l.backEndDoes(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	plain.want("succeeded", "refund", refund(1))
	if reply := plain.post(plain.body("refund", refund(2))).Want(http.StatusServiceUnavailable, ""); reply.Field("say") != phrase.Unchecked {
		t.Errorf("got %s", reply.Body)
	}
	if reply := vapi.post(vapi.body("refund", refund(2))).Want(http.StatusOK, ""); heard(reply.Field("results.0.error")).get("say") != phrase.Unchecked {
		t.Errorf("got %s", reply.Body)
	}
}
