package redistest

import "testing"

func TestAWriteSurvivesARestart(t *testing.T) {
	s := Start(t)
	s.Do("SET", "key", "value")
	s.Restart()
	if got := s.Do("GET", "key"); got != "value" {
		t.Errorf("got %q", got)
	}
}
