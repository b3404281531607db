package httpx

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// MaxWait is the longest that a request is held. Clients give up at 30 seconds.
const MaxWait = 25 * time.Second

// PreferredWait reads `Prefer: wait=N` (RFC 7240), cut to [MaxWait].
func PreferredWait(r *http.Request) (wait time.Duration, given bool) {
	for _, header := range r.Header["Prefer"] {
		for preference := range strings.SplitSeq(header, ",") {
			preference, _, _ = strings.Cut(preference, ";")
			name, value, _ := strings.Cut(preference, "=")
			if strings.EqualFold(strings.TrimSpace(name), "wait") {
				// On overflow this gives the greatest number, and on any other fault zero.
				seconds, _ := strconv.ParseUint(strings.Trim(value, ` "`), 10, 16)
				return min(time.Duration(seconds)*time.Second, MaxWait), true
			}
		}
	}
	return 0, false
}

// Seconds rounds a time up to whole seconds, and to at least one: clients take
// no zero for expires_in, interval or Retry-After.
func Seconds(d time.Duration) int { return max(1, int((d+time.Second-1)/time.Second)) }
