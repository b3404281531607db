package search

import "testing"

func TestWordsMatchInAnyOrderCaseAndAccent(t *testing.T) {
	for typed, want := range map[string]bool{"": true, "maria": true, "8821 GARCÍA": true, "maría lopez": false, "ia88": false} {
		if got := For(typed).In("María Garcia", "8821"); got != want {
			t.Errorf("%q matches: %t, want %t", typed, got, want)
		}
	}
}
