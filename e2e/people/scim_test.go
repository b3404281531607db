package people_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

const scimToken = "sample-scim-token-0123456789abcdef"

// provider plays the identity provider. Each call names the status that it wants.
type provider struct {
	t      *testing.T
	client testbed.Client
}

func startSCIM(t *testing.T, store testbed.Store, settings string) (*testbed.Bed, provider) {
	bed := testbed.Start(t, testbed.Options{Store: store, Prefix: "/auth", Config: "scim: {token: " + scimToken + settings + "}"})
	bed.Secret(scimToken)
	return bed, provider{t, bed.Anyone().With("Authorization", "Bearer "+scimToken)}
}

func (p provider) send(status int, method, route, body string) *testbed.Reply {
	p.t.Helper()
	return p.client.Send(method, "/scim/v2"+route, "application/scim+json", body).Want(status, "")
}

func (p provider) patch(route, operations string) *testbed.Reply {
	p.t.Helper()
	return p.send(200, "PATCH", route, `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[`+operations+`]}`)
}

func (p provider) search(filter string) *testbed.Reply {
	p.t.Helper()
	return p.send(200, "GET", "/Users?filter="+url.QueryEscape(filter), "")
}

func TestSCIMIsClosedUnlessConfigured(t *testing.T) {
	t.Parallel()
	if reply := testbed.Start(t, testbed.Options{}).Anyone().With("Authorization", "Bearer ").Get("/scim/v2/Users"); reply.Status != 404 {
		t.Errorf("got %d", reply.Status)
	}
}

func TestSCIMAsOktaUsesIt(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed, okta := startSCIM(t, store, "")
		const user = `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"third@example.com","externalId":"00u3","password":"sample-password",
			"name":{"givenName":"Sample","familyName":"Third"},"emails":[{"primary":true,"value":"%s","type":"work"}],"locale":"en_US","groups":[]%s}`
		wantIn(t, okta.search(`userName eq "third@example.com"`).Body, `"totalResults":0`, `"Resources":[]`)
		created := okta.send(201, "POST", "/Users", fmt.Sprintf(user, "third@example.com", `,"active":true`))
		route := strings.TrimPrefix(created.Header.Get("Location"), bed.Issuer+"/scim/v2")
		if shown := okta.send(200, "GET", route, "").Body; shown != created.Body || strings.Contains(shown, "password") {
			t.Errorf("got %s after %s", shown, created.Body)
		}
		wantIn(t, okta.send(409, "POST", "/Users", `{"userName":"THIRD@example.com"}`).Body, `"scimType":"uniqueness"`)
		wantIn(t, okta.search(`userName eq "Third@Example.com"`).Body, `"totalResults":1`)

		flow := bed.Ask(testbed.Params{"login_hint": "Third@example.com"})
		okta.patch(route, `{"op":"replace","value":{"active":false}}`)
		if status := flow.Status(); status != "cancelled" {
			t.Errorf("after deactivation the approval is %s", status)
		}
		okta.send(200, "PUT", route, fmt.Sprintf(user, "moved@example.com", ""))
		awaitNotice(t, bed, "third@example.com")
		ask(bed, "moved@example.com").Want(400, "unknown_user_id")
		okta.patch(route, `{"op":"replace","value":{"active":true}}`)
		ask(bed, "moved@example.com").Want(200, "")

		bed.MustRun("users", "disable", "third@example.com")
		okta.send(200, "PUT", route, fmt.Sprintf(user, "moved@example.com", `,"active":true`))
		ask(bed, "moved@example.com").Want(400, "unknown_user_id")
		wantEvents(t, bed, "user.added", "user.updated")
	})
}

func TestSCIMAsEntraUsesIt(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed, entra := startSCIM(t, store, ", id_from: externalId, subject_from: externalId")
		for _, id := range []string{"c", "a", "b"} {
			entra.send(201, "POST", "/Users", fmt.Sprintf(`{"userName":"%s@example.com","externalId":%[1]q,"active":"True","roles":[],
				"phoneNumbers":[{"type":"work","value":"ext. 12"}],"urn:ietf:params:scim:schemas:extension:enterprise:2.0:User":{"department":"Sales"}}`, id))
		}
		wantIn(t, entra.send(200, "GET", "/Users?startIndex=2&count=1", "").Body, `"totalResults":3,"startIndex":2,"itemsPerPage":1`, `"id":"b"`)
		wantIn(t, entra.search(`externalId eq "c"`).Body, `"totalResults":1`, `"ext. 12"`)

		entra.patch("/Users/a", `{"op":"Add","path":"phoneNumbers[type eq \"mobile\"].value","value":"+1 202 555 0150"},
			{"op":"Replace","path":"userName","value":"renamed@example.com"}`)
		entra.send(409, "PATCH", "/Users/b", `{"Operations":[{"op":"Replace","path":"userName","value":"Renamed@example.com"}]}`)
		entra.send(400, "PATCH", "/Users/a", `{"Operations":[{"op":"Replace","path":"active","value":"False"},{"op":"Remove"}]}`)
		wantIn(t, bed.MustRun("users", "list", "--json"), `{"id":"a","phone":"+12025550150","subject":"a"}`)

		flow := bed.Ask(testbed.Params{"login_hint": "+12025550150"})
		entra.send(204, "DELETE", "/Users/a", "")
		if status := flow.Status(); status != "cancelled" {
			t.Errorf("after deletion the approval is %s", status)
		}
		entra.send(404, "GET", "/Users/a", "")
		entra.send(404, "DELETE", "/Users/a", "")
		entra.patch("/Users/b", `{"op":"Replace","path":"active","value":"False"}`)
		ask(bed, "b").Want(400, "unknown_user_id")
	})
}

func TestSCIMReachesOnlyItsOwnUsersAndNeedsItsToken(t *testing.T) {
	t.Parallel()
	bed, idp := startSCIM(t, testbed.SQLite, "")
	bed.MustRun("users", "import", bed.Write("one.csv", "id\nu3\n"))
	for _, id := range []string{"u1", "u3"} {
		idp.send(409, "POST", "/Users", fmt.Sprintf(`{"userName":%q}`, id))
		for _, method := range []string{"GET", "PUT", "PATCH", "DELETE"} {
			idp.send(404, method, "/Users/"+id, `{"userName":"x"}`)
		}
	}
	wantIn(t, idp.search("").Body, `"totalResults":0`)
	wantIn(t, idp.send(400, "POST", "/Users", `{"userName":`).Body, "invalidSyntax")
	wantIn(t, idp.send(400, "GET", "/Users?filter=nonsense", "").Body, "invalidFilter")
	idp.client.Send("POST", "/scim/v2/Users", "", strings.Repeat(" ", 1<<20+1)).Want(413, "request_too_large")
	idp.send(404, "POST", "/Bulk", `{}`)
	idp.send(405, "DELETE", "/Users", "")

	for route, want := range map[string]string{
		"/Users": "ListResponse", "/Groups": "ListResponse", "/ServiceProviderConfig": `"patch":{"supported":true}`,
		"/ResourceTypes": `"endpoint":"/Users"`, "/ResourceTypes/User": `"endpoint":"/Users"`,
		"/Schemas": `"name":"phoneNumbers"`, "/Schemas/urn:ietf:params:scim:schemas:core:2.0:User": `"name":"userName"`,
	} {
		wantIn(t, idp.send(200, "GET", route, "").Body, want)
		for _, stranger := range []testbed.Client{bed.Anyone(), bed.Agent, bed.Anyone().With("Authorization", "Bearer "+scimToken+"x")} {
			// After twenty of these, the throttle gives the answer.
			if reply := stranger.Get("/scim/v2" + route); reply.Status != 429 {
				reply.Want(401, "")
			}
		}
	}
}
