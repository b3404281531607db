package console

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/ciba/param"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/testbed"
)

// office is a tenant with some of everything.
const office = `
pages: {name: Example Bank}
users:
  - {id: u1, groups: [support, emea]}
  - {id: u3, name: "<img src=x onerror=alert(1)> Third", phone: "+12025550199"}
  - {id: u4, name: Former Sample User, email: former@example.com, disabled: true}
tools:
  refund:
    raise: [{when: args.amount > 500, tier: verify, reason: a large refund}]
    fields: {order: {label: Order, format: text}, currency: {label: Currency}}
  change_address: {tier: tap, title: "Change the address of order {order}"}
  send_contract: {tier: tap, title: "Send contract {order} for signature"}
`

// past is a day of made-up approvals, written through the service on a clock of its own.
type past struct {
	*tenant.Tenant
	t   *testing.T
	now atomic.Int64
	// ended counts how the waits ended.
	ended map[approval.State]int
}

// openPast opens the store of a server that has not started, with the clock at begin.
func openPast(t *testing.T, begin time.Time) (*testbed.Bed, *past) {
	bed := testbed.Start(t, testbed.Options{Stopped: true})
	// This process does not have the bed's environment.
	bed.Configure(testbed.Overlay(t, staff+office, fmt.Sprintf("channels: {webhook: {url: %q}}", bed.Hook.URL)))
	p := &past{t: t, ended: map[approval.State]int{}}
	p.now.Store(begin.UnixMilli())
	cfg, err := tenant.Check(bed.ConfigFile)
	p.must(err)
	p.Tenant, err = tenant.Open(t.Context(), cfg, tenant.Options{Clock: func() time.Time { return time.UnixMilli(p.now.Load()) }})
	p.must(err)
	return bed, p
}

// startWithPast starts a server whose log already covers the last day.
func startWithPast(t *testing.T) (*testbed.Bed, map[approval.State]int) {
	begin := time.Now().Add(-22 * time.Hour)
	bed, p := openPast(t, begin)
	n := 0
	for hour, count := range []int{3, 2, 1, 0, 0, 1, 2, 4, 7, 9, 8, 6, 5, 8, 9, 7, 6, 4, 3, 4, 5} {
		for i := range count {
			p.now.Store(begin.Add(time.Duration(hour)*time.Hour + time.Duration(i)*6*time.Minute).UnixMilli())
			p.live(n)
			n++
		}
	}
	p.must(p.Close())
	bed.Nodes[0].Start()
	return bed, p.ended
}

func (p *past) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// live takes the nth approval from its request to the end of its wait.
func (p *past) live(n int) {
	ctx, kind := p.t.Context(), n%5%3
	call, err := param.BindCall(binding.Call{
		Tool: []string{"refund", "change_address", "send_contract"}[kind],
		Args: fmt.Appendf(nil, `{"amount":%d,"currency":"USD","order":"%d"}`, 20+n*37%400, 8000+n),
	})
	p.must(err)
	a, err := p.Service.Submit(ctx, &service.Submission{Route: approval.RouteGate, Client: &p.Config.Clients[0], Hint: fmt.Sprint("u", 1+n%2), Call: call})
	p.must(err)
	answer := &approval.Answer{Decision: approval.Approve, Card: a.Request.CardDigest, Via: "webhook"}
	p.now.Add(int64(4000 + (kind+1)*(n*7919%14000)))
	end := approval.Approved
	switch {
	case n%13 == 3, kind == 2 && n%4 == 0:
		end = approval.Abandoned
		_, err = p.Service.See(ctx, a.ID, approval.View{Card: answer.Card, Via: answer.Via})
	case n%17 == 5:
		end = approval.Expired
	default:
		if n%9 == 4 {
			end, answer.Decision = approval.Denied, approval.Deny
		}
		_, err = p.Service.Decide(ctx, a.ID, answer)
	}
	p.must(err)
	p.ended[end]++
	p.now.Store(a.Request.Expires.UnixMilli())
	_, err = p.Service.EndIfOverdue(ctx, a.ID)
	p.must(err)
}

func TestTheOverviewCountsWhatHappened(t *testing.T) {
	t.Parallel()
	bed, ended := startWithPast(t)
	watcher, reader := api(bed, auditorToken), signIn(bed, "reader")
	day, page := watcher.Get("/admin/overview").Want(http.StatusOK, ""), reader.Get("/console").Body
	for state, name := range map[approval.State]string{"approved": "Approved", "denied": "Denied", "abandoned": "Abandoned", "expired": "Expired or undeliverable"} {
		same(t, "the count of "+name, day.Field("stats.total.ended."+string(state)), fmt.Sprint(ended[state]))
		wantIn(t, page, fmt.Sprintf("%s <strong>%d</strong>", name, ended[state]))
	}
	same(t, "the last hour's requests", watcher.Get("/admin/overview?period=1h").Field("stats.total.requests"), "0")
	watcher.Get("/admin/overview?period=1y").Want(http.StatusBadRequest, "invalid_request")
	if strings.Contains(page, `id="reports"`) {
		t.Error("a report is shown, though nobody made one")
	}

	flow := bed.Ask(nil)
	flow.Decide("report").Want(http.StatusOK, "")
	same(t, "the report", watcher.Get("/admin/overview").Field("reports.0.approval_id"), flow.ID)
	wantIn(t, reader.Get("/console").Body, `id="reports"`, "/console/approvals/"+flow.ID)
	wantIn(t, reader.Get("/console/approvals/"+flow.ID).Body, `id="reported"`)
}

func TestInvitingAUserNeedsARecentSignIn(t *testing.T) {
	t.Parallel()
	bed, p := openPast(t, time.Now().Add(-11*time.Minute))
	if _, err := p.Devices.UpstreamSession(t.Context(), "u1", "Example SSO"); err == nil {
		t.Error("a provider's word opens a user's inbox")
	}
	earlier, err := p.Admin.Passkeys.UpstreamSession(t.Context(), "admin:first", "Example SSO")
	p.must(err)
	sealed, err := p.Admin.Passkeys.SessionCookie(t.Context(), earlier)
	p.must(err)
	p.must(p.Close())
	bed.Nodes[0].Start()

	first := &session{Client: bed.Anyone().With("Cookie", "argseal-console="+sealed), csrf: earlier.ID}
	page := first.post("/console/users/one/invite?id=u1", nil).Want(http.StatusForbidden, "")
	wantIn(t, page.Body, `name="next" value="/console/users/one?id=u1"`)
	first.post("/console/users/one/disable?id=u1", nil).Want(http.StatusSeeOther, "")
	same(t, "the admin's events", doneBy(bed, "admin:first"), "user.disabled")
}
