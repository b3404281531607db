package service_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/refusal"
)

const permitted = `permit: {for: 1h, uses: 5, same: [path], total: {amount: 100}}, raise: [{when: "has(args.force)", tier: verify}]`

func (r *rig) with(args string) option {
	return func(s *service.Submission) {
		r.forRep(s)
		call, err := binding.Call{Tool: "team", Args: []byte(args), Resource: "/sample"}.Bind()
		r.ok(err)
		s.Call, s.Context = call, &approval.RequestContext{ConversationID: "c1"}
	}
}

// permit approves a call and allows more like it.
func (r *rig) permit(args string) *approval.Approval {
	r.t.Helper()
	r.pass(time.Millisecond)
	a := r.ask("0", r.with(args))
	yes := answer(a, approval.Approve)
	yes.Permit = true
	_, err := r.Service.Decide(r.ctx, a.ID, yes)
	r.ok(err)
	return a
}

func (r *rig) covered(args string, more ...option) bool {
	r.t.Helper()
	a, err := r.try("0", append([]option{r.with(args)}, more...)...)
	return err == nil && a.State == approval.Issued
}

func TestAPermitCoversOnlyCallsLikeTheApprovedOne(t *testing.T) {
	r := teamRig(t, permitted)
	first := r.permit(`{"path":"a","amount":10,"text":"y"}`)
	if said := strings.Join(first.Request.Card.Permit.Covers, " "); !strings.Contains(said, "1 h") || !strings.Contains(said, "4 more") || !strings.Contains(said, "100") {
		t.Errorf("the card says %q", said)
	}
	_, err := r.spend(first)
	r.ok(err)
	for _, args := range []string{
		`{"path":"b","amount":1}`, `{"amount":1}`, `{"Path":"a","amount":1}`, `{"path":"a"}`, `{"path":"a","amount":-1}`, `{"path":"a","amount":"1"}`,
		`{"path":"a","amount":90.01}`, `{"path":"a","amount":1,"force":true}`, `{"path":"a","amount":1,"currency":"KWD"}`,
		`{"path":"a","amount":1,"currencyCode":"KWD"}`,
	} {
		if r.covered(args) {
			t.Errorf("covered %s", args)
		}
	}
	for name, differ := range map[string]option{
		"route":        func(s *service.Submission) { s.Route, s.Floor = approval.RouteBackchannel, tier.Tap },
		"user":         func(s *service.Submission) { s.Hint = "lead" },
		"resource":     func(s *service.Submission) { s.Call.Resource = "/other" },
		"conversation": func(s *service.Submission) { s.Context = nil },
		"scope":        func(s *service.Submission) { s.Scopes = []string{"email"} },
	} {
		if r.covered(`{"path":"a","amount":2}`, differ) {
			t.Errorf("covered with another %s", name)
		}
	}
	a := r.ask("0", r.with(`{"amount":89.9,"path":"a","text":"x"}`))
	if a, err = r.spend(a); err != nil || a.Assurance.ACR() != approval.PermitACR || a.Assurance.Permit != first.ID {
		t.Fatalf("a covered call: %v", err)
	}
	if !r.covered(`{"path":"a","amount":0.1}`) || r.covered(`{"path":"a","amount":0.001}`) {
		t.Error("the total is not exact")
	}
	if r.pass(time.Hour); r.covered(`{"path":"a","amount":0}`) {
		t.Error("covered after its time")
	}
}

func TestAPermitsUsesHoldUnderARace(t *testing.T) {
	r := teamRig(t, permitted)
	r.permit(`{"path":"a","amount":1,"n":-1}`)
	var covered atomic.Int32
	var calling sync.WaitGroup
	for i := range 40 {
		calling.Go(func() {
			if r.covered(fmt.Sprintf(`{"path":"a","amount":1,"n":%d}`, i)) {
				covered.Add(1)
			}
		})
	}
	if calling.Wait(); covered.Load() != 4 {
		t.Errorf("%d calls were covered, want 4", covered.Load())
	}
}

func TestWhatEndsAPermitAlsoEndsItsUnspentTokens(t *testing.T) {
	reload := func(r *rig, tool string) {
		r.reload(staff + teamClient + "tools: {team: {" + tool + "}}")
		r.ok(r.Service.Review(r.ctx))
		r.reload(staff + teamClient + "retention: 2d\ntools: {team: {tier: tap, " + permitted + "}}")
	}
	for name, end := range map[string]func(*rig, *approval.Approval){
		"revoked": func(r *rig, a *approval.Approval) {
			_, err := r.Service.RevokePermit(r.ctx, "rep", a.ID, "user")
			r.ok(err)
		},
		"withdrawn": func(r *rig, a *approval.Approval) { r.ok(r.decide(a, approval.Withdraw)) },
		"reported": func(r *rig, _ *approval.Approval) {
			r.ok(r.decide(r.ask("0", r.with(`{"path":"b"}`)), approval.Report))
		},
		"disabled": func(r *rig, _ *approval.Approval) {
			r.ok(errors.Join(r.Service.SetDisabled(r.ctx, "rep", true, "command"), r.Service.SetDisabled(r.ctx, "rep", false, "command")))
		},
		"fewer uses": func(r *rig, _ *approval.Approval) { reload(r, "tier: tap, permit: {for: 1h, uses: 2}") },
		"a new rule": func(r *rig, _ *approval.Approval) {
			reload(r, `tier: tap, permit: {for: 1h, uses: 5}, raise: [{when: "true", tier: verify}]`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := teamRig(t, permitted)
			granted := r.permit(`{"path":"a","amount":1}`)
			unspent := r.ask("0", r.with(`{"path":"a","amount":2}`))
			r.is(unspent, approval.Issued)
			end(r, granted)
			r.is(unspent, approval.Cancelled)
			if _, err := r.spend(unspent); !refusal.Is(err, refusal.Cancelled) {
				t.Errorf("its token: %v", err)
			}
			if left, err := r.Service.Permits(r.ctx, "rep"); err != nil || len(left) > 0 || r.covered(`{"path":"a","amount":3}`) {
				t.Errorf("it still stands: %v (%v)", left, err)
			}
		})
	}
}

func TestAPermitIsGrantedOnlyWhereTheCardOffersOne(t *testing.T) {
	r := teamRig(t, permitted)
	for _, args := range []string{`{"path":"a","amount":1,"force":true}`, `{"path":"a","amount":101}`, `{"amount":1}`} {
		a := r.ask("0", r.with(args))
		yes := answer(a, approval.Approve)
		yes.Permit = true
		_, err := r.Service.Decide(r.ctx, a.ID, yes)
		r.refused(err, refusal.InvalidRequest)
	}
}

func TestUnderATotalARepeatPromptsAsItDoesWithNoPermit(t *testing.T) {
	r := teamRig(t, permitted)
	const approved, further = `{"path":"a","amount":10}`, `{"path":"a","amount":11}`
	first := r.permit(approved)
	if again := r.ask("0", r.with(approved)); again.ID != first.ID {
		t.Error("a repeat of the approved call did not join it")
	}
	_, err := r.spend(first)
	r.ok(err)
	if !r.covered(further) {
		t.Fatal("a further call was not covered")
	}
	// By now nothing but the permit remembers either call.
	r.pass(30 * time.Minute)
	r.permit(`{"path":"a","amount":95}`)
	for _, args := range []string{approved, further} {
		r.is(r.ask("0", r.with(args)), approval.Pending)
	}
}

func TestWithNoTotalAPermitCoversTheSameCallAgain(t *testing.T) {
	r := teamRig(t, "permit: {for: 1h, uses: 5}")
	_, err := r.spend(r.permit(`{"command":"npm test"}`))
	r.ok(err)
	if !r.covered(`{"command":"npm test"}`) {
		t.Error("the same command was not covered")
	}
}

func TestAPermitCoversNoNewKeyAndNoOtherCurrency(t *testing.T) {
	r := teamRig(t, "permit: {for: 1h, uses: 50}, fields: {fee: {format: money, currency_from: unit}}")
	r.permit(`{"price":{"value":1,"currency":"JPY"},"items":[{"sku":"a"}],"fee":1,"unit":"EUR","note":"x"}`)
	for args, want := range map[string]bool{
		`{"price":{"value":2,"currency":"JPY"},"items":[{"sku":"b"},{"sku":"c"}],"fee":2,"unit":"EUR"}`: true,
		`{"price":{"value":2,"currency":"JPY"},"unit":"EUR","destination":"elsewhere"}`:                 false,
		`{"price":{"value":2,"currency":"JPY","to":"x"},"unit":"EUR"}`:                                  false,
		`{"price":{"value":2,"currency":"JPY"},"unit":"EUR","items":[{"sku":"b","to":"x"}]}`:            false,
		`{"price":{"value":2,"currency":"JPY"},"unit":"EUR","note":{"to":"x"}}`:                         false,
		`{"price":{"value":2,"currency":"KWD"},"unit":"EUR"}`:                                           false,
		`{"price":{"value":2},"unit":"EUR"}`:                                                            false,
		`{"price":{"value":2,"currency":"JPY"},"unit":"KWD"}`:                                           false,
	} {
		if got := r.covered(args); got != want {
			t.Errorf("covered %s: %v", args, got)
		}
	}
}

func TestAPermitDoesNotCoverAWriteToAFileThatAnOpenCallNames(t *testing.T) {
	r := newRig(t, staff+strings.ReplaceAll(teamClient, "[team]", "[team, shell]")+
		"tools: {team: {tier: tap, parallel: true, permit: {for: 1h, uses: 50}}, shell: {tier: tap}}")
	r.permit(`{"file_path":"/work/build.sh","content":"1"}`)
	run := r.ask("0", r.with(`{"command":"sh ./Build.sh && make"}`), tool("shell"))
	if !r.covered(`{"file_path":"/work/rebuild.sh","content":"2"}`) {
		t.Error("a file that no open call names was not covered")
	}
	rewrite := r.ask("0", r.with(`{"file_path":"/work/build.sh","content":"2"}`))
	r.is(rewrite, approval.Pending)
	r.ok(r.decide(rewrite, approval.Deny))
	r.ok(r.decide(run, approval.Approve))
	rewrite = r.ask("0", r.with(`{"file_path":"/work/build.sh","content":"3"}`))
	r.is(rewrite, approval.Pending)
	r.ok(r.decide(rewrite, approval.Deny))
	_, err := r.spend(run)
	r.ok(err)
	if !r.covered(`{"file_path":"/work/build.sh","content":"4"}`) {
		t.Error("the file stayed barred after the command had run")
	}
}

func TestRevokingOneOfTwoOverlappingPermitsSaysSo(t *testing.T) {
	r := teamRig(t, "parallel: true, permit: {for: 1h, uses: 5, same: [customer]}")
	var granted []*approval.Approval
	for _, args := range []string{`{"customer":"a","n":1}`, `{"customer":"a","n":2}`, `{"customer":"b","n":3}`} {
		granted = append(granted, r.ask("0", r.with(args)))
	}
	for _, a := range granted {
		yes := answer(a, approval.Approve)
		yes.Permit = true
		_, err := r.Service.Decide(r.ctx, a.ID, yes)
		r.ok(err)
	}
	for i, want := range []bool{true, false} {
		overlapped, err := r.Service.RevokePermit(r.ctx, "rep", granted[i].ID, "user")
		if still := r.covered(fmt.Sprintf(`{"customer":"a","n":1%d}`, i)); err != nil || overlapped != want || still != want {
			t.Errorf("revocation %d: overlapped %v, still covered %v (%v)", i, overlapped, still, err)
		}
	}
}
