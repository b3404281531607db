package doctor

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"
)

func TestClocksAndCertificatesAreJudged(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var got Finding
	e := &exam{now: func() time.Time { return now }, report: func(f Finding) { got = f }}
	want := func(level Level, text string) {
		t.Helper()
		if got.Level != level || !strings.Contains(got.Text, text) {
			t.Errorf("got %v, want %s with %q", got, level, text)
		}
	}
	e.compareClock("it", now.Add(-time.Minute), now)
	want(Fault, "1m0s ahead of it")
	e.compareClock("it", now.Add(time.Minute), now)
	want(Fault, "1m0s behind it")
	e.compareClock("a slow answer", now.Add(-8*time.Second), now.Add(-9*time.Second))
	want(OK, "within")

	valid := func(from, to time.Duration) {
		e.checkExpiry("it", &x509.Certificate{NotBefore: now.Add(from), NotAfter: now.Add(to)})
	}
	valid(-90*day, -day)
	want(Fault, "expired at 2029-12-31")
	valid(day, 90*day)
	want(Fault, "not valid before")
	valid(-80*day, 10*day)
	want(Warning, "expires at 2030-01-11")
	valid(-2*day, 4*day)
	want(OK, "valid until")
}
