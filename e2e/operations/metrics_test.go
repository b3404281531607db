package operations_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

// monitored is a bed with metrics.
type monitored struct {
	*testbed.Bed
	t           *testing.T
	config, url string
}

func monitor(t *testing.T, options testbed.Options, profiling bool) monitored {
	address := fmt.Sprintf("127.0.0.1:%d", testbed.FreePort(t))
	options.Config += fmt.Sprintf("\nmetrics: {listen: %q, profiling: %t}\n", address, profiling)
	return monitored{testbed.Start(t, options), t, options.Config, "http://" + address}
}

func (m monitored) get(path string) (int, string) {
	m.t.Helper()
	response, err := m.HTTP.Get(m.url + path)
	must(m.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(m.t, err)
	return response.StatusCode, string(body)
}

// await waits for each line, in which @ stands for the issuer's label, and returns the last scrape.
func (m monitored) await(lines ...string) (text string) {
	m.t.Helper()
	for _, line := range lines {
		line = strings.Replace(line, "@", fmt.Sprintf("issuer=%q", m.Issuer), 1)
		testbed.Eventually(m.t, line, func() bool {
			_, text = m.get("/metrics")
			return strings.Contains(text, "\n"+line+"\n")
		})
	}
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root(t), path))
	must(t, err)
	return string(text)
}

func TestMetricsCountAFlowAndCoverTheAlerts(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := monitor(t, testbed.Options{Store: store, Prefix: "/auth"}, false)
		token := bed.Ask(nil).Approve().Token()
		bed.Redeem(token, `{"amount":2400}`).Want(409, "args_mismatch")
		bed.Redeem(token, testbed.RefundArgs).Want(200, "")
		bed.Ask(nil).Decide("report").Want(200, "")
		bed.Agent.Form("/bc-authorize", testbed.Request(nil)).Want(403, "access_denied")

		text := bed.await(
			`argseal_moves_total{@,state="pending",tool="refund"} 2`,
			`argseal_moves_total{@,state="redeemed",tool="refund"} 1`,
			`argseal_decision_seconds_count{@,tool="refund"} 2`,
			`argseal_refusals_total{error="args_mismatch",@,step="redemption"} 1`,
			`argseal_refusals_total{error="access_denied",@,step="request"} 1`,
			`argseal_redemption_mismatches_total{@} 1`,
			`argseal_reports_total{@} 1`,
			`argseal_deliveries_total{channel="webhook",@,result="sent"} 2`,
			`argseal_http_requests_total{@,route="POST /redeem",status="409"} 1`,
			`argseal_http_request_seconds_count{@,route="POST /a/{secret}"} 2`,
			`argseal_store_up{@} 1`,
			`argseal_oldest_unsealed_event_seconds{@} 0`,
		)
		names := regexp.MustCompile(`argseal_[a-z_]+`)
		for _, name := range names.FindAllString(read(t, "examples/alerts.yml"), -1) {
			if store == testbed.Postgres && name == "argseal_store_room_bytes" {
				continue // Postgres does not tell it.
			}
			if !strings.Contains(text, "# TYPE "+name+" ") {
				t.Errorf("an alert names %s, which is not served", name)
			}
		}
	})
}

func TestLabelsHoldNothingThatAClientSent(t *testing.T) {
	t.Parallel()
	bed := monitor(t, testbed.Options{}, false)
	bed.Agent.Gate("get_chosen", "{}")
	bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"chosen","args":{}}`)
	bed.Agent.JSON("/gate", `{"login_hint":"chosen","tool":"refund","args":{}}`)
	bed.Agent.Get("/approvals/chosen")
	bed.Agent.Get("/chosen")
	bed.Agent.Send("chosen", "/redeem", "", "")
	text := bed.await(`argseal_moves_total{@,state="issued",tool="get_*"} 1`, `argseal_http_requests_total{@,route="(none)",status="404"} 1`)
	if strings.Contains(text, "chosen") || strings.Contains(text, "u1") {
		t.Errorf("a label holds a client's text:\n%s", text)
	}
}

func TestMetricsOutliveAReload(t *testing.T) {
	t.Parallel()
	bed := monitor(t, testbed.Options{}, false)
	bed.Agent.Gate("get_order", "{}")
	bed.Configure("")
	if bed.Nodes[0].Reload() {
		t.Fatal("a reload closed the metrics")
	}
	bed.await("argseal_reload_refused 1")
	bed.Configure(bed.config + "token_ttl: 30s")
	if !bed.Nodes[0].Reload() {
		t.Fatal("a good reload was refused")
	}
	bed.Agent.Gate("get_invoice", "{}")
	bed.await("argseal_reload_refused 0", `argseal_moves_total{@,state="issued",tool="get_*"} 2`)
}

func TestProfilesAreServedOnlyWhereAskedFor(t *testing.T) {
	t.Parallel()
	for profiling, want := range map[bool]int{true: http.StatusOK, false: http.StatusNotFound} {
		bed := monitor(t, testbed.Options{}, profiling)
		if got, _ := bed.get("/debug/pprof/heap"); got != want {
			t.Errorf("profiling %t: got %d, want %d", profiling, got, want)
		}
		for _, route := range []string{"/metrics", "/debug/pprof/heap"} {
			if got := bed.Anyone().Get(route).Status; got != http.StatusNotFound {
				t.Errorf("the public listener answers %s with %d", route, got)
			}
		}
	}
}

func TestTheDebugLogNamesEventsAndNoPerson(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	flow := bed.Ask(nil).Approve()
	testbed.Eventually(t, "the event's line", func() bool {
		return strings.Contains(bed.Nodes[0].Log(), `"type":"approval.approved","approval_id":"`+flow.ID)
	})
	for _, personal := range []string{`"u1"`, "user@example.com", "Sample User", "#8821"} {
		if strings.Contains(bed.Nodes[0].Log(), personal) {
			t.Errorf("the log holds %s", personal)
		}
	}
}
