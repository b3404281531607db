package httpx

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/refusal"
)

func TestAnErrorThatIsNoRefusalIsAnOutage(t *testing.T) {
	var log strings.Builder
	w := httptest.NewRecorder()
	Fail(w, httptest.NewRequest(http.MethodGet, "/a/sample-link", nil), slog.New(slog.NewTextHandler(&log, nil)), errors.New("disk on fire"))
	if w.Code != 503 || w.Header().Get("Retry-After") == "" || strings.Contains(w.Body.String(), "fire") {
		t.Errorf("answered %d %v %s", w.Code, w.Header(), w.Body)
	}
	if !strings.Contains(log.String(), "fire") || strings.Contains(log.String(), "sample-link") {
		t.Errorf("logged %s", log.String())
	}
}

func TestForwardedAddressesCountOnlyFromATrustedProxy(t *testing.T) {
	proxies := []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
	for _, tc := range []struct{ peer, header, want string }{
		{"203.0.113.9:1", "198.51.100.1", "203.0.113.9"},
		{"192.0.2.1:1", "198.51.100.1", "198.51.100.1"},
		{"192.0.2.1:1", "198.51.100.66, 198.51.100.1:443, 192.0.2.2", "198.51.100.1"},
		{"192.0.2.1:1", "unknown", "192.0.2.1"},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr = tc.peer
		r.Header.Set("X-Forwarded-For", tc.header)
		r = BehindProxies(r, proxies)
		if RemoteHost(r) != tc.want || FromTrustedProxy(r) != strings.HasPrefix(tc.peer, "192.") {
			t.Errorf("%+v: got %s, trusted=%v", tc, RemoteHost(r), FromTrustedProxy(r))
		}
	}
}

func TestPreferredWait(t *testing.T) {
	for header, seconds := range map[string]time.Duration{"wait=5": 5, `respond-async, Wait = "7"; x`: 7, "wait=99999999999": 25, "wait=-1": 0, "other": 0} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Prefer", header)
		if got, _ := PreferredWait(r); got != seconds*time.Second {
			t.Errorf("%s: got %v", header, got)
		}
	}
}

func FuzzForm(f *testing.F) {
	for _, seed := range []string{"a=1&b=%E2%82%AC;c", "a=1&a=2", "%zz", "\"\\\n=1&\"\\\n=2"} {
		f.Add(seed)
	}
	allowed := regexp.MustCompile(`^[ !#-\[\]-~]+$`)
	f.Fuzz(func(t *testing.T, body string) {
		r := httptest.NewRequest(http.MethodPost, "/?query=1", strings.NewReader(body))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")
		form, err := Form(r)
		if err != nil && (refusal.From(err) == nil || !allowed.MatchString(ASCII(err.Error()))) {
			t.Errorf("not a refusal that OAuth allows: %q", err)
		}
		for name, values := range form {
			if len(values) != 1 {
				t.Errorf("%q has %d values", name, len(values))
			}
		}
	})
}
