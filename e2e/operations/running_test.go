package operations_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAReloadReadsASecretFileAgain(t *testing.T) {
	t.Parallel()
	const next = "sample-next-secret-0123456789abcdef"
	bed := testbed.Start(t, testbed.Options{Config: `clients: [{id: agent, secret: "${file:agent.txt}"}]`, Files: map[string]string{"agent.txt": testbed.AgentSecret + "\n"}})
	const route = "/approvals?login_hint=u1"
	bed.Write("agent.txt", "")
	if bed.Nodes[0].Reload() {
		t.Error("an empty secret file was taken")
	}
	bed.Agent.Get(route).Want(200, "")
	bed.Write("agent.txt", next+"\r\n")
	bed.Nodes[0].Reload()
	bed.Client("agent", next).Get(route).Want(200, "")
	bed.Agent.Get(route).Want(401, "invalid_client")
}

func TestTheFlowRunsBehindAProxyThatKeepsOrStripsThePrefix(t *testing.T) {
	t.Parallel()
	for _, stripped := range []string{"", "/auth"} {
		bed := testbed.Start(t, testbed.Options{Stopped: true})
		const visitor = "192.0.2.7"
		proxy := httptest.NewServer(http.StripPrefix(stripped, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: bed.Nodes[0].Address})
			r.Out.Header.Set("X-Forwarded-For", "198.51.100.1, "+visitor)
			r.Out.Header.Set("X-Forwarded-Host", "other.example.com")
		}}))
		t.Cleanup(proxy.Close)
		bed.Issuer = proxy.URL + "/auth"
		bed.Configure("trusted_proxies: [127.0.0.1]")
		bed.Nodes[0].Start()
		bed.Agent, bed.Executor = bed.Client("agent", testbed.AgentSecret), bed.Client("payments", testbed.ExecutorSecret)

		flow := bed.Ask(nil)
		prompt := flow.Prompt()
		page := bed.Anyone().Get(prompt.URL).Want(200, "").Body
		back := bed.Anyone().Form(prompt.URL, url.Values{"card": {prompt.Card}, "decision": {"approve"}}).Want(303, "").Header.Get("Location")
		if !strings.HasPrefix(prompt.URL, bed.Issuer+"/a/") || !strings.Contains(back, "/auth/a/") || !strings.Contains(page, `"/auth/assets/`) {
			t.Errorf("stripping %q: the link %s, its redirect %s or its assets are not under the issuer", stripped, prompt.URL, back)
		}
		bed.Redeem(flow.Token(), testbed.RefundArgs).Want(200, "")
		if events := strings.Join(bed.Events(flow.ID), ""); !strings.Contains(events, visitor) || strings.Contains(events, "198.51.100.1") {
			t.Errorf("want only the address that the proxy saw in %s", events)
		}
		doctor(t, bed, 0, "ok +issuer")
	}
}

func TestGuessingATokenIsThrottledAndNeverLocksOutTheRightOne(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: everyEdge + "trusted_proxies: [127.0.0.1]"})
	for route, token := range map[string]string{"/scim/v2/Users": scimToken, "/admin/users": adminToken} {
		guesser := bearer(bed, "a-wrong-guess")
		var reply *testbed.Reply
		testbed.Eventually(t, "the throttle on "+route, func() bool {
			reply = guesser.Get(route)
			return reply.Status != http.StatusUnauthorized
		})
		if reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
			t.Errorf("%s: got %d %v", route, reply.Status, reply.Header)
		}
		if got := guesser.With("X-Forwarded-For", "192.0.2.7").Get(route).Status; got != http.StatusUnauthorized {
			t.Errorf("%s: another address behind the proxy got %d", route, got)
		}
		bearer(bed, token).Get(route).Want(200, "")
	}
}
