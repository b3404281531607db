package store_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/argseal/argseal/internal/testbed"
)

const (
	workers = 32
	users   = 128
	// teamTool needs a yes from both the user and their manager. One flow in four calls it.
	teamTool = "payout"
	// pause keeps a worker from piling up failures in an outage, and bounds the flows of a fast machine.
	pause = 30 * time.Millisecond
)

// flow is one approval's way, with all that was said about it.
type flow struct {
	order         int
	id, authReqID string
	// steps are still to come. The requests of one step race each other.
	steps [][]request

	mu      sync.Mutex
	token   string
	history []porcupine.Operation
}

// traffic keeps many flows open, and sends each request to a node picked at random.
type traffic struct {
	bed   *testbed.Bed
	began time.Time
	// answered counts requests with a known outcome, and unanswered the others.
	orders, answered, unanswered atomic.Int64

	mu      sync.Mutex
	flows   []*flow
	prompts map[string]testbed.Message
	indexed int
}

func (tr *traffic) now() int64 { return time.Since(tr.began).Microseconds() }

func (tr *traffic) newFlow(random *rand.Rand) *flow {
	rarely := func(usual, rare request) request {
		if random.IntN(5) == 0 {
			return rare
		}
		return usual
	}
	f, poll := &flow{order: int(tr.orders.Add(1))}, request{kind: "poll"}
	voters := f.voters()
	var answers []request
	for _, voter := range voters {
		answers = append(answers, request{"approve", voter})
	}
	again := voters[random.IntN(len(voters))]
	f.steps = [][]request{
		append(answers, rarely(request{"approve", again}, request{"deny", again})),
		{poll, poll},
		{{"redeem", "first"}, rarely(request{"redeem", "second"}, request{kind: "cancel"})},
	}
	return f
}

func userName(i int) string { return fmt.Sprint("user", i%users) }

func (f *flow) user() string { return userName(f.order) }

func (f *flow) tool() string {
	if f.order%4 == 3 {
		return teamTool
	}
	return "refund"
}

func (f *flow) voters() []string {
	if f.tool() == teamTool {
		return []string{f.user(), userName(f.order + 1)}
	}
	return []string{f.user()}
}

func (tr *traffic) node(random *rand.Rand) *testbed.Node {
	return tr.bed.Nodes[random.IntN(len(tr.bed.Nodes))]
}

// work moves its share of the flows on, a step at a time. It replaces those that
// end for as long as more says so, and returns when all have ended or stop says so.
func (tr *traffic) work(random *rand.Rand, open []*flow, more, stop func() bool) {
	for len(open) > 0 && !stop() {
		i := random.IntN(len(open))
		moved := tr.advance(random, open[i])
		if !moved || more() {
			time.Sleep(pause)
		}
		switch {
		case len(open[i].steps) > 0:
		case more():
			open[i] = tr.newFlow(random)
		default:
			open = slices.Delete(open, i, i+1)
		}
	}
}

// advance tries the flow's next step. One that leaves any outcome unknown is tried again later.
func (tr *traffic) advance(random *rand.Rand, f *flow) (moved bool) {
	if f.id == "" {
		return tr.ask(tr.node(random), f)
	}
	step := f.steps[0]
	prompted := !slices.ContainsFunc(f.voters(), func(voter string) bool { return tr.prompt(f.id, voter).URL == "" })
	switch {
	case step[0].kind == "approve" && !prompted:
		// Either the prompt is still to come, or the approval is lost or was ended.
		if answer := tr.send(tr.node(random), f, request{kind: "status"}); answer != "not_found" && answer != "cancelled" {
			return false
		}
	case step[0].kind != "redeem" || f.token != "":
		answers := make([]string, len(step))
		var racing sync.WaitGroup
		for i, r := range step {
			node := tr.node(random)
			racing.Go(func() { answers[i] = tr.send(node, f, r) })
		}
		if racing.Wait(); slices.Contains(answers, unknown) {
			return false
		}
	}
	f.steps = f.steps[1:]
	return true
}

func (tr *traffic) ask(node *testbed.Node, f *flow) (acknowledged bool) {
	params := testbed.Params{"authorization_details": testbed.Details(f.tool(), refund(f.order))}
	params["login_hint"], params["idempotency_key"] = f.user(), fmt.Sprint("order-", f.order)
	reply := tr.bed.Agent.On(node).Form("/bc-authorize", testbed.Request(params))
	if reply.Status != 200 {
		return false
	}
	f.id, f.authReqID = reply.Field("approval_id"), reply.Field("auth_req_id")
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.flows = append(tr.flows, f)
	return true
}

// prompt returns the zero message until one has come.
func (tr *traffic) prompt(id, voter string) testbed.Message {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, m := range tr.bed.Hook.Messages("approval.requested")[tr.indexed:] {
		tr.prompts[m.Approval+testbed.Field(m.Body, "data.user.id")] = m
		tr.indexed++
	}
	return tr.prompts[id+voter]
}

// send makes one request, and adds it to the flow's history.
func (tr *traffic) send(node *testbed.Node, f *flow, r request) string {
	agent, sent := tr.bed.Agent.On(node), tr.now()
	var reply *testbed.Reply
	switch r.kind {
	case "poll":
		reply = agent.Poll(f.authReqID)
	case "redeem":
		reply = tr.bed.Executor.On(node).JSON("/redeem", `{"token":%q,"sub":%q,"tool":%q,"args":%s,"execution_id":%q}`, f.token, f.user(), f.tool(), refund(f.order), r.by)
	case "cancel":
		reply = agent.Send("DELETE", "/approvals/"+f.id, "", "")
	case "status":
		reply = agent.Get("/approvals/" + f.id)
	default:
		reply = tr.bed.Anyone().On(node).Decide(tr.prompt(f.id, r.by), r.kind)
	}
	answered, answer := tr.now(), answerOf(r, reply)
	if answer == unknown {
		tr.unanswered.Add(1)
	} else {
		tr.answered.Add(1)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.kind == "poll" && answer == "ok" {
		f.token = reply.Field("access_token")
	}
	f.history = append(f.history, operation(r, answer, sent, answered))
	return answer
}

func answerOf(r request, reply *testbed.Reply) string {
	switch code := reply.Field("error"); {
	case reply.Status == 0 || reply.Status == 503:
		return unknown
	case code == "slow_down":
		return "authorization_pending"
	case reply.Status != 200:
		return cmp.Or(code, fmt.Sprint("status ", reply.Status))
	case r.kind == "status":
		return reply.Field("status")
	case r.kind == "approve" && reply.Field("status") == "pending":
		return voted
	case reply.Field("replayed") == "true":
		return "replayed"
	}
	return "ok"
}
