package evidence

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/argseal/argseal/internal/testbed"
)

func types(lines string) (found []string) {
	for line := range strings.Lines(lines) {
		found = append(found, testbed.Field(line, "type"))
	}
	return found
}

func TestSeveralNodesKeepOneLog(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Nodes: 3, Config: "audit: {archive_dir: archive, archive_after: 1s}"})
		early := bed.Write("early.json", bed.Executor.Get("/audit/checkpoint").Want(http.StatusOK, "").Body)
		const flowsEach = 8
		var ids [3][flowsEach]string
		var running sync.WaitGroup
		for n, node := range bed.Nodes {
			running.Go(func() {
				for i := range flowsEach {
					ids[n][i] = allowedAndRedeemed(t, bed, node, bed.Nodes[(n+1)%3], fmt.Sprintf(`{"n":%d}`, n*flowsEach+i))
				}
			})
		}
		running.Wait()
		bed.Nodes[2].Kill()
		testbed.Eventually(t, "an archive file", func() bool {
			files, _ := filepath.Glob(filepath.Join(bed.Dir, "archive", "*.seg"))
			return len(files) > 0
		})
		holds(t, bed.MustRun("audit", "verify", "--checkpoint", early), "The log is intact", "It continues the checkpoint")
		if got := len(types(bed.MustRun("audit", "export", "--type", "approval"))); got != 2*3*flowsEach {
			t.Errorf("the log has %d moves", got)
		}
		holds(t, account(t, bed, bed.Agent.On(bed.Nodes[1]), ids[2][0]), "payments redeemed it")
	})
}

// allowedAndRedeemed makes its moves on one node, and at once wants them in a
// receipt from another. It may run on any goroutine.
func allowedAndRedeemed(t *testing.T, bed *testbed.Bed, node, other *testbed.Node, args string) string {
	ack := bed.Agent.On(node).JSON("/gate", `{"login_hint":"u1","tool":"get_balance","args":%s}`, args)
	bed.Executor.On(node).Redeem(ack.Field("access_token"), "get_balance", args)
	if receipt := receiptOf(bed.Agent.On(other), ack.Field("approval_id")); receipt.Field("status") != "redeemed" {
		t.Errorf("the receipt is %d %.200s", receipt.Status, receipt.Body)
	}
	return ack.Field("approval_id")
}

func TestTheRecordCanBeSearchedCountedAndErased(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store})
		first := redeemed(bed, testbed.RefundArgs)
		second := bed.Ask(testbed.Params{"login_hint": "u2", "request_context": `{"correlation_id":"=HYPERLINK(\"x\")"}`})
		second.Decide("deny").Want(http.StatusOK, "")
		bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"unlisted","args":{}}`)

		for flags, want := range map[string][]string{
			"--correlation-id call-7 --type approval":   {"approval.pending", "approval.approved", "approval.issued", "approval.redeemed"},
			"--user Second@Example.com --state DENIED":  {"approval.denied"},
			"--client agent --tool unlisted --since 1h": {"request.refused"},
			"--until 2001-01-01":                        nil,
		} {
			if got := types(bed.MustRun(append([]string{"audit", "export"}, strings.Fields(flags)...)...)); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", flags, got, want)
			}
		}
		fails(t, bed.Run("audit", "export", "--since", "01/02/2026"), "write a time as")
		fails(t, bed.Run("audit", "export", "--state", "done"), "is not a state")

		rows, err := csv.NewReader(strings.NewReader(bed.MustRun("audit", "export", "--format", "csv", "--user", "u2", "--state", "pending"))).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][7] != `'=HYPERLINK("x")` || rows[1][11] != testbed.RefundArgs {
			t.Errorf("got %q (%v)", rows, err)
		}
		holds(t, strings.Join(strings.Fields(bed.MustRun("audit", "stats")), " "), "refund agent 2 50.0% 50.0% 0.0% 0.0%")
		if got := testbed.Field(bed.MustRun("audit", "stats", "--json", "--tool", "refund"), "total.redeemed"); got != "1" {
			t.Errorf("%s were redeemed", got)
		}

		fails(t, bed.Run("audit", "erase", "--user", "u1"), "add --yes")
		bed.MustRun("audit", "erase", "--user", "user@example.com", "--yes")
		lacks(t, bed.MustRun("audit", "export"), "u1\"", "call-7", "settle a complaint")
		holds(t, bed.MustRun("audit", "verify"), "The log is intact", "Events erased")
		receiptOf(bed.Agent, first.ID).Want(http.StatusNotFound, "not_found")
		bed.Agent.Get("/approvals/"+first.ID).Want(http.StatusNotFound, "not_found")
		holds(t, account(t, bed, bed.Agent, second.ID), "u2 said no")
	})
}

// siem takes the feed's posts, and fails every other one of the first few.
type siem struct {
	t     *testing.T
	mu    sync.Mutex
	posts int
	// next follows the last event taken, and taken counts repeats too.
	next, taken int
}

func (s *siem) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	checker, _ := standardwebhooks.NewWebhook(testbed.HookSecret)
	var post struct {
		Data struct{ Events []struct{ Index int } }
	}
	if checker.Verify(body, r.Header) != nil || json.Unmarshal(body, &post) != nil || r.Header.Get("Authorization") != "Bearer sample-token" {
		s.t.Errorf("a bad post: %v %s", r.Header, body)
	}
	if s.posts++; s.posts < 4 && s.posts%2 == 1 {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	for _, e := range post.Data.Events {
		if e.Index > s.next {
			s.t.Errorf("event %d came before event %d", e.Index, s.next)
		}
		s.next, s.taken = max(s.next, e.Index+1), s.taken+1
	}
}

func (s *siem) await(what string, holds func() bool) {
	testbed.Eventually(s.t, what, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return holds()
	})
}

func TestTheFeedPostsEveryEventInOrder(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		receiver := &siem{t: t}
		server := httptest.NewServer(receiver)
		t.Cleanup(server.Close)
		bed := testbed.Start(t, testbed.Options{Store: store, Nodes: 2, Config: fmt.Sprintf(
			`audit: {feed: {url: "%s/in?key=sample-url-key", secret: %q, authorization: Bearer sample-token}}`, server.URL, testbed.HookSecret)})
		bed.Secret("sample-url-key")

		// Nothing but the servers' own sealers can have sealed these two.
		before := len(types(bed.MustRun("audit", "export")))
		bed.Agent.Gate("get_balance", `{}`)
		bed.Agent.On(bed.Nodes[1]).Gate("get_balance", `{}`)
		receiver.await("the events", func() bool { return receiver.next == before+2 })

		for _, node := range bed.Nodes {
			node.Stop()
			node.Start()
		}
		bed.Agent.Gate("get_balance", `{}`)
		var taken int
		receiver.await("the event after the restart", func() bool { taken = receiver.taken; return receiver.next == before+3 })
		fails(t, bed.Run("audit", "feed", "--from", "1000"), "the feed can go on from 0 to")
		bed.MustRun("audit", "feed", "--from", "0")
		receiver.await("every event again", func() bool { return receiver.taken >= taken+before+3 })
	})
}
