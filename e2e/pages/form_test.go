package pages

import (
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

var onceField = regexp.MustCompile(`name="once" value="([\w-]+)"`)

func TestAFormThatReachesTwoNodesAtOnceActsOnce(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Store: testbed.Redis, Nodes: 2, Config: "clients: [{id: agent, short_code: true}]"})
	flow := bed.Ask(nil)
	link := flow.Prompt().URL
	send := func(code string, status int) (replies [6]*testbed.Reply) {
		form := merged(decision(flow, "approve"), url.Values{"code": {code}, "once": {onceField.FindStringSubmatch(bed.Anyone().Get(link).Body)[1]}})
		var taps sync.WaitGroup
		for i := range replies {
			taps.Go(func() { replies[i] = bed.Anyone().On(bed.Nodes[i%2]).Form(link, form) })
		}
		taps.Wait()
		for _, reply := range replies {
			reply.Want(status, "")
		}
		return replies
	}
	// The same wrong code from a new page is a new try.
	for _, left := range []string{"Tries left: 2", "Tries left: 1"} {
		for _, reply := range send(wrongCode(flow), http.StatusForbidden) {
			wantIn(t, reply.Body, left)
		}
	}
	for _, reply := range send(flow.Ack.Field("short_code"), http.StatusSeeOther) {
		wantIn(t, reply.Header.Get("Set-Cookie"), "argseal-answered=")
	}
}
