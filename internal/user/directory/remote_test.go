package directory

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/argseal/argseal/internal/refusal"
)

const lookupSecret = "whsec_c2FtcGxlLWxvb2t1cC1zZWNyZXQtMDEyMzQ1Njc4OQ=="

// withLookup returns a fixture whose webhook checks each signature and counts its questions.
func withLookup(t *testing.T, timeout string, handle http.HandlerFunc) (*fixture, *atomic.Int32) {
	verifier, err := standardwebhooks.NewWebhook(lookupSecret)
	must(t, err)
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if body, err := io.ReadAll(r.Body); err == nil && verifier.Verify(body, r.Header) != nil {
			t.Errorf("badly signed: %s", body)
		}
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	return newFixture(t, fmt.Sprintf("lookup: {url: '%s/?key=hidden', secret: %s, timeout: %s}", server.URL, lookupSecret, timeout)), &asked
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestLookupIsAskedLastAndCachedBriefly(t *testing.T) {
	f, asked := withLookup(t, "30s", answering(200, `{"users":[{"id":"c1","email":"C@example.com","phone":"202 555 0199","locale":"?"}]}`))
	clock := time.Now()
	f.remote.now = func() time.Time { return clock }
	for _, step := range []struct {
		hint, want string
		wait       time.Duration
		asked      int32
	}{
		{"u1", "u1", 0, 0},
		{"c@EXAMPLE.com", "c1", 0, 1},
		{"c@EXAMPLE.com", "c1", 9 * time.Second, 1},
		{"c1", "c1", 0, 1},
		{"c1", "c1", time.Second, 2},
		{"+12025550199", "c1", 0, 3},
	} {
		clock = clock.Add(step.wait)
		if got := f.find(step.hint); got != step.want || asked.Load() != step.asked {
			t.Errorf("%+v: found %q after %d questions", step, got, asked.Load())
		}
	}
}

func TestLookupFindsNobody(t *testing.T) {
	for name, body := range map[string]string{
		"none":                `{"users":[]}`,
		"two":                 `{"users":[{"id":"c1","email":"c@example.com"},{"id":"c2","email":"c@example.com"}]}`,
		"another source's id": `{"users":[{"id":"u1","email":"c@example.com"}]}`,
	} {
		if f, _ := withLookup(t, "30s", answering(200, body)); f.find("c@example.com") != "" {
			t.Errorf("%s: found a user", name)
		}
	}
}

func TestALookupOutageIsNeverAnUnknownUser(t *testing.T) {
	for name, handle := range map[string]http.HandlerFunc{
		"500":          answering(500, `{"users":[]}`),
		"404":          answering(404, ""),
		"redirect":     answering(307, ""),
		"no list":      answering(200, `{}`),
		"not JSON":     answering(200, `<html>`),
		"too large":    answering(200, `{"users":[]}`+strings.Repeat(" ", maxAnswer)),
		"someone else": answering(200, `{"users":[{"id":"c2"}]}`),
		"a bad group":  answering(200, `{"users":[{"id":"c1","groups":["\u0000"]}]}`),
		"silence":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		timeout := "30s"
		if name == "silence" {
			timeout = "20ms"
		}
		f, asked := withLookup(t, timeout, handle)
		for range 2 {
			if _, err := f.ByHint(t.Context(), "c1"); err == nil || refusal.From(err) != nil || strings.Contains(err.Error(), "hidden") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if name != "silence" && asked.Load() != 2 {
			t.Errorf("%s: asked %d times, want 2", name, asked.Load())
		}
	}
}
