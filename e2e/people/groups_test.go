package people_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const refuseContractors = `}
tools: {refund: {raise: [{when: "'contractors' in user.groups", refuse: true}]}`

func (p provider) patchGroup(route, operations string) {
	p.t.Helper()
	p.send(204, "PATCH", route, `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[`+operations+`]}`)
}

func TestARoleThatEntraSendsAsJSONReachesTheRules(t *testing.T) {
	t.Parallel()
	bed, entra := startSCIM(t, testbed.SQLite, refuseContractors)
	entra.send(201, "POST", "/Users", `{"userName":"a"}`)
	const role = `"path":"roles","value":[{"value":"{\"id\":\"1\",\"value\":\"contractors\"}"}]}`
	entra.patch("/Users/a", `{"op":"Add",`+role)
	ask(bed, "a").Want(403, "access_denied")
	entra.patch("/Users/a", `{"op":"Remove",`+role)
	ask(bed, "a").Want(200, "")
}

func TestGroupsAsOktaAndEntraPushThem(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed, idp := startSCIM(t, store, refuseContractors)
		for _, id := range []string{"a", "b", "c"} {
			idp.send(201, "POST", "/Users", fmt.Sprintf(`{"userName":%q,"roles":[{"value":"staff"}]}`, id))
		}
		wantRefused := func(want string) {
			t.Helper()
			got := ""
			for _, id := range []string{"a", "b", "c"} {
				if ask(bed, id).Status == 403 {
					got += id
				}
			}
			if got != want {
				t.Errorf("the contractors are %q, want %q", got, want)
			}
		}
		find := func(filter string) string {
			return idp.send(200, "GET", "/Groups?excludedAttributes=members&filter="+url.QueryEscape(filter), "").Body
		}
		wantIn(t, find(`displayName eq "contractors"`), `"totalResults":0`)
		id := idp.send(201, "POST", "/Groups", `{"displayName":"contractors","externalId":"g1","members":[{"value":"a"}]}`).Field("id")
		route := "/Groups/" + id
		idp.send(409, "POST", "/Groups", `{"displayName":"Contractors"}`)
		idp.send(400, "POST", "/Groups", `{"members":[]}`)
		wantRefused("a")

		// Okta.
		idp.patchGroup(route, `{"op":"remove","path":"members[value eq \"a\"]"},{"op":"add","path":"members","value":[{"value":"b","display":"b"}]}`)
		wantRefused("b")
		idp.send(200, "PUT", "/Users/b", `{"userName":"b","roles":[{"value":"staff"}],"groups":[]}`)
		wantRefused("b")
		idp.patchGroup(route, `{"op":"replace","value":{"id":"`+id+`","displayName":"partners"}}`)
		wantRefused("")
		wantIn(t, bed.MustRun("users", "list", "--json"), `{"id":"b","groups":["staff","partners"]}`)
		idp.send(200, "PUT", route, `{"displayName":"contractors","members":[{"value":"c"},{"value":"gone"},{"value":"u1"}]}`)
		wantRefused("c")
		ask(bed, "u1").Want(200, "")

		// Entra.
		idp.patchGroup(route, `{"op":"Add","path":"members","value":[{"$ref":null,"value":"a"},{"$ref":null,"value":"b"}]}`)
		idp.patchGroup(route, `{"op":"Remove","path":"members","value":[{"$ref":null,"value":"c"}]}`)
		wantRefused("ab")
		if found := find(`id eq "` + id + `" and members eq "a"`); !strings.Contains(found, `"totalResults":1`) || strings.Contains(found, "members") {
			t.Errorf("found %s", found)
		}
		wantIn(t, find(`members[value eq "c"]`), `"totalResults":0`)
		idp.send(204, "DELETE", "/Users/a", "")
		idp.send(201, "POST", "/Users", `{"userName":"a"}`)
		if members := idp.send(200, "GET", route, ""); members.Field("members.0.value") != "b" || members.Field("members.1") != "" {
			t.Errorf("the group is %s", members.Body)
		}
		idp.send(204, "DELETE", route, "")
		idp.send(404, "GET", route, "")
		wantRefused("")
	})
}

func TestManagersAsOktaAndEntraPushThem(t *testing.T) {
	t.Parallel()
	const extension = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
	bed, idp := startSCIM(t, testbed.SQLite, ", id_from: externalId")
	idp.send(201, "POST", "/Users", `{"userName":"lead@example.com","externalId":"lead"}`)
	idp.send(201, "POST", "/Users", `{"userName":"a","externalId":"a","`+extension+`":{"manager":{"value":"Lead@example.com","displayName":"Sample Lead"}}}`)
	idp.send(201, "POST", "/Users", `{"userName":"b","externalId":"b"}`)
	wantIn(t, idp.search(`id eq "b" and manager eq "lead"`).Body, `"totalResults":0`)
	idp.patch("/Users/b", `{"op":"Add","path":"`+extension+`:manager","value":"lead"}`)
	wantIn(t, idp.search(`id eq "b" and manager eq "lead"`).Body, `"totalResults":1`)
	wantIn(t, bed.MustRun("users", "list", "--json"), `{"id":"a","manager":"lead"}`, `{"id":"b","manager":"lead"}`)
}

func TestANewcomerGetsTheNameOfALeaverWhomEntraRenamed(t *testing.T) {
	t.Parallel()
	bed, entra := startSCIM(t, testbed.SQLite, "")
	const user = `{"userName":"same@example.com","emails":[{"value":"same@example.com","type":"work"}]}`
	entra.send(201, "POST", "/Users", user)
	entra.patch("/Users/same@example.com", `{"op":"Replace","path":"userName","value":"0a1bsame@example.com"},{"op":"Replace","path":"active","value":"False"}`)
	newcomer := entra.send(201, "POST", "/Users", user).Field("id")
	entra.send(409, "POST", "/Users", user)
	token := bed.Ask(testbed.Params{"login_hint": "same@example.com"}).Approve().Token()
	if sub := testbed.Field(testbed.Claims(token), "sub"); sub != newcomer || sub == "same@example.com" {
		t.Errorf("the token is for %q, and the newcomer is %q", sub, newcomer)
	}
}
