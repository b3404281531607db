package approval

import (
	"testing"
)

func group(name string, count int) Requirement {
	return Requirement{People: People{Group: name}, Count: count}
}

func TestSomeoneWhoFitsTwoPlacesMovesOverForOneWhoFitsOne(t *testing.T) {
	a, b := group("a", 1), group("b", 1)
	both, onlyA := Roles{a.Role(), b.Role()}, Roles{a.Role()}
	seating := Requirements{a, b}.Seat(both)
	if seating.Met() || !seating.Wants(onlyA) {
		t.Fatal("one person filled two places, or blocks the first")
	}
	if seating.Add(onlyA); !seating.Met() {
		t.Error("two people did not fill two places")
	}
	if (Requirements{a, b}).Seat(onlyA, onlyA).Met() || (Requirements{}).Seat(both).Met() {
		t.Error("met with an empty place, or with no requirement")
	}
}

func TestRequirementsOnlyGrow(t *testing.T) {
	escalating := group("a", 1)
	escalating.Escalate = []Escalation{{Group: "b"}}
	users := func(ids ...string) Requirement { return Requirement{People: People{Users: ids}, Count: 1} }
	for _, c := range []struct {
		open, policy Requirements
		want         string
		changed      bool
	}{
		{Requirements{group("a", 2)}, Requirements{group("a", 1)}, "2 of the group a", false},
		{Requirements{group("a", 1)}, Requirements{group("a", 2)}, "2 of the group a", true},
		{Requirements{group("a", 1)}, UserAlone(), "1 of the group a; and the user", true},
		{Requirements{group("a", 1)}, Requirements{escalating}, "1 of the group a", false},
		{Requirements{escalating}, Requirements{group("a", 1)}, "1 of the group a", true},
		{Requirements{users("x")}, Requirements{users("y", "x")}, "x", false},
		{Requirements{users("x")}, Requirements{users("x"), users("y", "x")}, "x; and y or x", true},
		{Requirements{users("x", "y")}, Requirements{users("x")}, "x or y; and x", true},
	} {
		got, changed := c.open.Tightened(c.policy)
		if got.String() != c.want || changed != c.changed {
			t.Errorf("%s under %s became %s (changed: %v), want %s", c.open, c.policy, got, changed, c.want)
		}
		if _, again := got.Tightened(c.policy); again {
			t.Errorf("%s under %s changed a second time", c.open, c.policy)
		}
	}
}
