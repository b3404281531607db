package admin

import (
	"net/url"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/refusal"
)

func TestAFilterReadsDatesAndTimes(t *testing.T) {
	for query, want := range map[string][2]string{
		"since=2026-03-01&until=2026-03-01":                            {"2026-03-01T00:00:00Z", "2026-03-02T00:00:00Z"},
		"since=2026-03-01T09:00:00+02:00&until=+2026-03-01T09:00:00Z+": {"2026-03-01T07:00:00Z", "2026-03-01T09:00:00Z"},
	} {
		params, _ := url.ParseQuery(query)
		f, err := ParseFilter(params)
		if got := [2]string{f.Since.UTC().Format(time.RFC3339), f.Until.UTC().Format(time.RFC3339)}; err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", query, got, err, want)
		}
	}
}

func TestAnAddressMatchesInAnyCaseButNotByALookAlike(t *testing.T) {
	if !sameAddress("Kim@example.com", "kim@EXAMPLE.com") || sameAddress("kim@example.com", "\u212Aim@example.com") {
		t.Error("want only letter case ignored")
	}
}

func FuzzParseFilter(f *testing.F) {
	for _, seed := range []string{"", "status=Denied&before=7", "since=2026-02-30", "user=%ff&until=2026-03-01T09:00:00Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		params, _ := url.ParseQuery(query)
		filter, err := ParseFilter(params)
		if err != nil && !refusal.Is(err, refusal.InvalidRequest) || err == nil && (filter.Before < 0 || filter.State != "" && !filter.State.Known()) {
			t.Errorf("got %+v, %v", filter, err)
		}
	})
}
