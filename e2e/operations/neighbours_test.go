package operations_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAHangingBackEndFailsOnlyItsOwnRequests(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"describe": `tools: {slow: {tier: tap, describe: {url: %q, secret: %q, timeout: 10s}}}`,
		"lookup":   "lookup: {url: %q, secret: %q, timeout: 10s}\ntools: {slow: {tier: tap}}",
	} {
		t.Run(name, func(t *testing.T) {
			answer := make(chan struct{})
			backEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				<-answer
				w.WriteHeader(http.StatusBadGateway)
			}))
			t.Cleanup(backEnd.Close)
			bed := testbed.Start(t, testbed.Options{Config: fmt.Sprintf(config, backEnd.URL, testbed.HookSecret)})
			token := bed.Ask(nil).Approve().Token()

			var asking sync.WaitGroup
			defer asking.Wait()
			defer close(answer)
			for i := range 300 {
				hint := map[string]string{"describe": "u1", "lookup": fmt.Sprint("stranger", i)}[name]
				asking.Go(func() {
					if got := bed.Agent.JSON("/gate", `{"login_hint":%q,"tool":"slow","args":{"n":%d}}`, hint, i); got.Status != http.StatusServiceUnavailable {
						t.Errorf("a request that needs the back end got %d", got.Status)
					}
				})
			}
			testbed.Eventually(t, "the back end's bound", func() bool { return strings.Contains(bed.Nodes[0].Log(), "256 requests are already waiting") })
			bed.Redeem(token, testbed.RefundArgs).Want(200, "")
			bed.Anyone().Get("/readyz").Want(200, "")
		})
	}
}
