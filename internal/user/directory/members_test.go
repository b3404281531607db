package directory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/store"
)

const groupsInFile = `  - {id: f1, groups: [finance, finance]}
  - {id: f2, groups: [finance], disabled: true}
`

func (f *fixture) wantMembers(group string, limit int, want string) {
	f.tb.Helper()
	members, err := f.Members(f.tb.Context(), group, limit)
	must(f.tb, err)
	var ids []string
	for _, member := range members {
		ids = append(ids, member.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		f.tb.Errorf("up to %d members of %q are %q, want %q", limit, group, got, want)
	}
}

func member(id string, groups ...string) person.User { return person.User{ID: id, Groups: groups} }

func TestMembersComeFromTheFileAndTheStore(t *testing.T) {
	f := newFixture(t, groupsInFile)
	f.load(everything, member("s2", "finance", "legal"), member("a1", "finance"), member("s3", "finance-eu"))
	f.wantMembers("finance", 10, "a1 f1 s2")
	f.wantMembers("finance", 2, "a1 f1")
	f.wantMembers("nobody", 10, "")

	f.load(everything, member("s2", "legal"), person.User{ID: "a1", Groups: []string{"finance"}, Disabled: true})
	f.wantMembers("finance", 10, "f1")
	f.wantMembers("legal", 10, "s2")
}

func TestAStoredUserWhomTheFileHidesTakesNoPlace(t *testing.T) {
	f := newFixture(t, "")
	for _, id := range []string{"u1", "u2", "z1"} {
		entry, err := (&Record{User: member(id, "finance"), Source: Import}).entry()
		must(t, err)
		must(t, f.stored.Put(t.Context(), entry))
	}
	f.wantMembers("finance", 1, "z1")
}

func TestUsersStoredWithoutTheGroupIndexAreFound(t *testing.T) {
	f := newFixture(t, "")
	must(t, f.Reindex(t.Context()))
	var entries []store.Entry
	for i := range batchRows + 1 {
		entry, err := (&Record{User: member(fmt.Sprintf("s%05d", i), fmt.Sprint("team", i%batchRows)), Source: Import}).entry()
		must(t, err)
		entry.Keys = slices.DeleteFunc(entry.Keys, func(key string) bool { return strings.HasPrefix(key, "g:") })
		entries = append(entries, entry)
	}
	must(t, f.stored.Put(t.Context(), entries...))
	f.load(everything, member("new", "team0"))
	f.wantMembers("team0", 10, "new")
	must(t, f.Reindex(t.Context()))
	f.wantMembers("team0", 10, "new s00000 s05000")
}

func TestTheLookupWebhookNamesMembersOnlyIfItIsToldTo(t *testing.T) {
	answer := `{"users":[{"id":"c1","groups":["finance"],"manager":"c2"},{"id":"c1","groups":["finance"]},
		{"id":"c3","groups":["finance"],"disabled":true},{"id":"u1","groups":["finance"]}]}`
	f, asked := withLookup(t, "30s", answering(200, answer))
	f.load(everything, member("s1", "finance"))
	f.wantMembers("finance", 10, "s1")
	if asked.Load() != 0 {
		t.Error("a webhook that knows only users was asked for a group")
	}
	f.remote.Members = true
	f.wantMembers("finance", 10, "c1 s1")
	if _, err := f.Members(t.Context(), "legal", 10); err == nil || refusal.From(err) != nil {
		t.Errorf("an answer with people of another group gave %v", err)
	}
}

func TestAnImportFindsManagersByIDOrAddress(t *testing.T) {
	f := newFixture(t, "")
	plan := f.load(everything,
		person.User{ID: "a", Manager: "Lead@example.com"}, person.User{ID: "b", Manager: "lead"}, person.User{ID: "c", Manager: "user@example.com"},
		person.User{ID: "d", Manager: "Sample Name"}, person.User{ID: "lead", Email: "lead@example.com"})
	for id, want := range map[string]string{"a": "lead", "b": "lead", "c": "u1"} {
		if user, err := f.ByID(t.Context(), id); err != nil || user.Manager != want {
			t.Errorf("%s: got %+v, %v", id, user, err)
		}
	}
	if plan.UnknownManagers != 1 || plan.FirstUnknownManager != 5 {
		t.Errorf("the plan is %+v", plan)
	}
	if again := f.load(everything, person.User{ID: "a", Manager: "Lead@example.com"}); again.Unchanged != 1 {
		t.Errorf("the same row again gives %+v", again)
	}
}

func TestARoleThatWasStoredAsJSONBecomesItsValue(t *testing.T) {
	f := newFixture(t, "")
	entry, err := (&Record{User: member("s1", `{"id":"1","value":"contractors"}`), Source: SCIM}).entry()
	must(t, err)
	must(t, f.stored.Put(t.Context(), entry))
	must(t, f.Reindex(t.Context()))
	if user, err := f.ByID(t.Context(), "s1"); err != nil || !slices.Equal(user.Groups, []string{"contractors"}) {
		t.Errorf("got %+v, %v", user, err)
	}
}
