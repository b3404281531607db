package pager_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/argseal/argseal/examples/pager"
	"github.com/argseal/argseal/push/pushtest"
)

func TestChannel(t *testing.T) {
	pushtest.Check(t, func(t *testing.T) pushtest.Fixture {
		var mu sync.Mutex
		var texts []string
		service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			texts = append(texts, r.FormValue("text"))
		}))
		t.Cleanup(service.Close)
		return pushtest.Fixture{
			Channel: pager.New(service.URL), To: "+12025550123", Break: service.Close,
			Received: func() []string {
				mu.Lock()
				defer mu.Unlock()
				return slices.Clone(texts)
			},
		}
	})
}
