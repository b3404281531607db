package release

import (
	"net/http"
	"reflect"
	"regexp"
	"testing"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
)

// everyRoute opens the routes that the sample config leaves closed. Nothing is sent to these addresses.
const everyRoute = `
admins: [{id: first, role: admin}]
upstream: {issuer: "http://127.0.0.1:1", client_id: argseal, client_secret: sample-upstream-secret-0123456789}
channels:
  webhook: {url: "http://127.0.0.1:1"}
  slack: {bot_token: ` + standin.SlackToken + `, signing_secret: ` + standin.SlackSecret + `, base_url: "http://127.0.0.1:1"}
  sms: {account_sid: ` + standin.TwilioSID + `, auth_token: ` + standin.TwilioToken + `, from: "` + standin.TwilioFrom + `", base_url: "http://127.0.0.1:1"}
`

var (
	// Only our own pages lead to these, so they can change together with the pages,
	pagesOwn = regexp.MustCompile(` /(assets|inbox|console)/`)
	// unless someone keeps the address: in an invitation, a browser or an identity provider.
	keptOutside = regexp.MustCompile(`^GET .*(/enrol/|/upstream/callback$|/worker\.js$|\.webmanifest$)`)
	// The name of a wildcard is no part of an address.
	wildcard = regexp.MustCompile(`\{\w+`)
)

func TestPromisedRoutesAreKept(t *testing.T) {
	t.Parallel()
	file := testbed.Overlay(t, read(t, testdata(t, "format-1", "argseal.yaml")), everyRoute)
	dir := t.TempDir()
	write(t, file, dir, "argseal.yaml")
	cfg, err := tenant.Check(dir + "/argseal.yaml")
	must(t, err)
	var mounted muxCatcher
	opened, err := tenant.Open(t.Context(), cfg, tenant.Options{Meter: &mounted})
	must(t, err)
	must(t, opened.Close())

	var lines []string
	for _, pattern := range patternsUnder(reflect.ValueOf(mounted.mux).Elem().FieldByName("tree")) {
		if !pagesOwn.MatchString(pattern) || keptOutside.MatchString(pattern) {
			lines = append(lines, wildcard.ReplaceAllString(pattern, "{_"))
		}
	}
	wantKept(t, "routes.txt", lines)
}

// muxCatcher is a meter because a meter is handed every route.
type muxCatcher struct{ mux *http.ServeMux }

func (*muxCatcher) Event(event.Type, *event.Body, string) {}

func (c *muxCatcher) Measure(mux *http.ServeMux) http.Handler {
	c.mux = mux
	return mux
}

// patternsUnder reads a ServeMux's private tree, since it has no way to list its
// routes. If a release of Go changes that tree, every route is reported gone.
func patternsUnder(v reflect.Value) (patterns []string) {
	switch v.Kind() {
	case reflect.Pointer:
		return patternsUnder(v.Elem())
	case reflect.Struct:
		if v.Type().Name() == "pattern" {
			return []string{v.FieldByName("str").String()}
		}
		for _, field := range v.Fields() {
			patterns = append(patterns, patternsUnder(field)...)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			patterns = append(patterns, patternsUnder(item)...)
		}
	}
	return patterns
}
