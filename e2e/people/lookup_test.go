package people_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestACustomerBehindTheLookupWebhook(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		var down, disabled atomic.Bool
		database := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			switch asked := testbed.Field(string(body), "data"); {
			case down.Load():
				w.WriteHeader(http.StatusBadGateway)
			case testbed.Field(asked, "id") == "c1" || testbed.Field(asked, "phone") == "+12025550177":
				fmt.Fprintf(w, `{"users":[{"id":"c1","phone":"+12025550177","disabled":%t}]}`, disabled.Load())
			default:
				fmt.Fprint(w, `{"users":[]}`)
			}
		}))
		t.Cleanup(database.Close)
		bed := testbed.Start(t, testbed.Options{Store: store, Config: fmt.Sprintf("lookup: {url: %s, secret: %s, cache: 0s, timeout: 30s}", database.URL, testbed.HookSecret)})

		ask(bed, "c2").Want(400, "unknown_user_id")
		flow := bed.Ask(testbed.Params{"login_hint": "+1 (202) 555-0177"}).Approve()
		down.Store(true)
		ask(bed, "c1").Want(503, "temporarily_unavailable")
		flow.Poll().Want(503, "temporarily_unavailable")
		ask(bed, "u1").Want(200, "")

		down.Store(false)
		token := flow.Token()
		disabled.Store(true)
		bed.Executor.JSON("/redeem", `{"token":%q,"sub":"c1","tool":"refund","args":%s}`, token, testbed.RefundArgs).Want(409, "cancelled")

		disabled.Store(false)
		down.Store(true)
		bed.MustRun("users", "disable", "c1")
		down.Store(false)
		ask(bed, "c1").Want(400, "unknown_user_id")
	})
}
