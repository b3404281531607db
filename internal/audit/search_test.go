package audit_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/audit/audittest"
)

func TestSearchPagesThroughWhatFitsNewestFirst(t *testing.T) {
	f, ids := threeSegments(t, "")
	second := f.Now().Add(-2 * time.Hour)
	for _, c := range []struct {
		audit.Query
		want []int64
	}{
		{audit.Query{User: "u1"}, []int64{15, 14, 13, 12, 11, 5, 4, 3, 2, 1}},
		{audit.Query{User: "u3"}, nil}, // It is only an argument.
		{audit.Query{User: "u"}, nil},
		{audit.Query{Client: "agent", Tool: "refund", State: approval.Approved}, []int64{13, 8, 3}},
		{audit.Query{Tool: "transfer"}, nil},
		{audit.Query{Correlation: "call-2", Type: "approval"}, []int64{10, 9, 8, 6}},
		{audit.Query{Approval: ids[1], Type: "delivery.sent"}, []int64{7}},
		{audit.Query{Since: second, Until: second.Add(time.Hour)}, []int64{10, 9, 8, 7, 6}},
		{audit.Query{Since: second.Add(time.Millisecond)}, []int64{15, 14, 13, 12, 11}},
		{audit.Query{Since: f.Now()}, nil},
	} {
		var got []int64
		for before := int64(0); ; {
			page, err := f.Audit.Search(t.Context(), c.Query, before, 2)
			must(t, err)
			for _, e := range page.Events {
				got = append(got, e.Index)
			}
			if before = page.Next; before == 0 {
				break
			}
		}
		if lines := strings.Count(export(t, f, c.Query), "\n"); !slices.Equal(got, c.want) || lines != len(c.want) {
			t.Errorf("%+v finds %v and exports %d, want %v", c.Query, got, lines, c.want)
		}
	}
}

func TestARecentWindowDoesNotReadOlderEvents(t *testing.T) {
	f, _ := threeSegments(t, "")
	execute(t, database(t, f), `UPDATE log_segments SET events = x'00' WHERE first < 11`)
	q := audit.Query{Since: f.Now().Add(-90 * time.Minute)}
	stats, err := f.Audit.Stats(t.Context(), q, 0, nil)
	must(t, err)
	page, err := f.Audit.Search(t.Context(), q, 0, 100)
	if err != nil || len(page.Events) != 5 || stats.Total.Redeemed != 1 {
		t.Errorf("found %d events (%v), and counted %+v", len(page.Events), err, stats.Total)
	}
}

func TestAddressesAreInTheLogButNotInAReceipt(t *testing.T) {
	f := audittest.Start(t, "")
	a := f.Ask("u1", "refund")
	f.Deliver(a, service.Attempt{State: approval.Failed, Reason: "no route to +12025550123", RetryIn: time.Second})
	f.Decide(a, approval.Approve)
	text, _ := f.Receipt(a.ID)
	for _, private := range []string{audittest.Address, "+12025550123"} {
		if strings.Contains(string(text), private) || !strings.Contains(export(t, f, audit.Query{}), private) {
			t.Errorf("%s must be in the export and not in the receipt", private)
		}
	}
	events, err := f.Audit.Timeline(t.Context(), a.ID)
	must(t, err)
	failure, _ := events[1].Body()
	answer, _ := events[2].Body()
	if failure.Reason != "no route to +12025550123" || answer.Answer.Address != audittest.Address {
		t.Errorf("the timeline has %q and %q", failure.Reason, answer.Answer.Address)
	}
}

func TestAReceiptHasAnEndThatTheTimerHasNotWrittenYet(t *testing.T) {
	f := audittest.Start(t, "")
	a := f.Ask("u1", "refund")
	f.Advance(time.Hour)
	if _, account := f.Receipt(a.ID); !strings.Contains(account, "Its status is expired") {
		t.Error(account)
	}
}

func TestRepeatsCannotCrowdOutAReceipt(t *testing.T) {
	f := audittest.Start(t, "")
	a := f.Ask("u1", "get_balance")
	for range 203 {
		if f.Redeem(a, "u2") == nil {
			t.Fatal("another user redeemed")
		}
	}
	must(t, f.Redeem(a, "u1"))
	if _, account := f.Receipt(a.ID); !strings.Contains(account, "3 further repeated") || !strings.Contains(account, "agent redeemed it") {
		t.Error(account)
	}
}

func TestStatsCountEachWaitOnce(t *testing.T) {
	f := audittest.Start(t, "")
	start := f.Now()
	for _, wait := range []time.Duration{time.Second, 12345 * time.Millisecond, time.Minute} {
		a := f.Ask("u1", "refund")
		f.Deliver(a, service.Attempt{State: approval.Sent})
		f.Advance(wait)
		a = f.Issue(f.Decide(a, approval.Approve))
		_ = f.Redeem(a, "u2")
		must(t, f.Redeem(a, "u1"))
		_ = f.Redeem(a, "u1")
	}
	f.Decide(f.Ask("u2", "refund"), approval.Deny)
	_, err := f.Service.Cancel(t.Context(), f.Decide(f.Ask("u2", "transfer"), approval.Approve).ID, "", "")
	must(t, err)
	seen, unseen := f.Ask("u2", "transfer"), f.Ask("u2", "transfer")
	_, err = f.Service.See(t.Context(), seen.ID, approval.View{Card: seen.Request.CardDigest, Via: "webhook"})
	must(t, err)
	f.Deliver(unseen, service.Attempt{State: approval.Failed, RetryIn: time.Second})
	f.Ask("u1", "get_balance")
	f.Advance(time.Hour)
	f.Receipt(seen.ID)
	f.Receipt(unseen.ID)

	stats, err := f.Audit.Stats(t.Context(), audit.Query{Since: start}, time.Hour, nil)
	must(t, err)
	var rows []string
	for _, r := range append(stats.Pairs, audit.Row{Tool: "all", Tally: stats.Total}) {
		rows = append(rows, fmt.Sprint(r.Tool, " ", r.Requests, r.Allowed, r.Ended, r.MedianMS, r.P90MS, r.Redeemed, r.Mismatches))
	}
	for _, c := range [][2]any{
		{rows, []string{
			"get_balance 0 1 map[] 0 0 0 0",
			"refund 4 0 map[approved:3 denied:1] 1000 60000 3 3",
			"transfer 3 0 map[abandoned:1 approved:1 expired:1] 1 1 0 0",
			"all 7 1 map[abandoned:1 approved:4 denied:1 expired:1] 1000 60000 3 3",
		}},
		{stats.Tools[1].Rates, map[approval.State]float64{approval.Approved: 0.75, approval.Denied: 0.25}},
		{stats.Channels, []audit.ChannelTally{{Channel: "webhook", Sent: 3, Failed: 1}}},
		{stats.Periods, []audit.Period{
			{Start: start, Ended: map[approval.State]int64{approval.Approved: 4, approval.Denied: 1}},
			{Start: start.Add(time.Hour), Ended: map[approval.State]int64{approval.Abandoned: 1, approval.Expired: 1}},
		}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}
