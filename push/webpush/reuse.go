package webpush

import (
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// reuseFor is how long one VAPID token serves a push service. Apple asks for at
// least an hour, and the SDK's tokens last for twelve.
const reuseFor = 2 * time.Hour

// tokenReuser sends the Authorization header that a push service was last sent,
// in place of the new one that the SDK signs for every message.
type tokenReuser struct {
	next   http.RoundTripper
	byHost *lru.Cache[string, signedHeader]
}

type signedHeader struct {
	value  string
	signed time.Time
}

func reusingTokens(next http.RoundTripper) http.RoundTripper {
	// Edge's service has many host names.
	const hostsKept = 256
	byHost, _ := lru.New[string, signedHeader](hostsKept) // It fails only for a size below one.
	return &tokenReuser{next, byHost}
}

func (t *tokenReuser) RoundTrip(request *http.Request) (*http.Response, error) {
	// The wall clock, unlike the monotonic one, goes on while a laptop sleeps.
	fresh := signedHeader{request.Header.Get("Authorization"), time.Now().Round(0)}
	kept, found, _ := t.byHost.PeekOrAdd(request.URL.Host, fresh)
	if found && time.Since(kept.signed) < reuseFor {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", kept.value)
	} else if found {
		t.byHost.Add(request.URL.Host, fresh)
	}
	return t.next.RoundTrip(request)
}
