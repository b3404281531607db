package rules_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestDescribePutsFactsOnTheCardAndBindsTheRevision(t *testing.T) {
	t.Parallel()
	var revision atomic.Int32
	backEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if revision.Load() == 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"facts":[{"label":"Recipient","value":"Sample Payee"}],"resource_revision":"r%d"}`, revision.Load())
	}))
	defer backEnd.Close()
	bed := testbed.Start(t, testbed.Options{Config: fmt.Sprintf("tools: {refund: {describe: {url: %q, secret: %q, timeout: 10s}}}", backEnd.URL, testbed.HookSecret)})
	versioned := testbed.Params{"authorization_details": `[{"type":"tool_call","tool":"refund","version":"2","args":` + testbed.RefundArgs + `}]`}

	if reply := bed.Agent.Form("/bc-authorize", testbed.Request(versioned)); reply.Status != 503 || reply.Header.Get("Retry-After") == "" {
		t.Fatalf("with the back end down: %d %s", reply.Status, reply.Body)
	}
	if held := bed.Agent.Get("/approvals?login_hint=u1").Field("approvals.0"); held != "" {
		t.Fatalf("a call was held without its facts: %s", held)
	}

	revision.Store(7)
	flow := bed.Ask(versioned)
	contains(t, bed.Events(flow.ID)[0], `"facts":[{"label":"Recipient","source":"service","value":"Sample Payee"},{"label":"Resource revision","value":"r7"}`)
	contains(t, bed.Anyone().Get(flow.Prompt().URL).Body, "Recipient", "Sample Payee")
	token := flow.Approve().Token()
	bed.Redeem(token, testbed.RefundArgs, `"version":"2"`).Want(409, "stale_context")
	bed.Redeem(token, testbed.RefundArgs, `"version":"2"`, `"resource_revision":"r8"`).Want(409, "stale_context")
	bed.Redeem(token, testbed.RefundArgs, `"version":"3"`, `"resource_revision":"r7"`).Want(409, "stale_context")
	bed.Redeem(token, testbed.RefundArgs, `"version":"2"`, `"resource_revision":"r7"`).Want(200, "")
}
