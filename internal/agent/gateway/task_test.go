package gateway

import (
	"fmt"
	"testing"

	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/testbed"
)

const (
	asTask       = `{},"task":{"ttl":60000}`
	takesTasks   = `"_meta":{` + statelessMeta + `,"io.modelcontextprotocol/clientCapabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}`
	serversTask  = `{"taskId":"s1","status":"working"}`
	relatedToOwn = `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":%q}}`
)

func taskMethod(method, id string) string {
	return rpc(`"id":"t","method":%q,"params":{"taskId":%q}`, method, id)
}

func (l link) ask(method, id string) string {
	l.caller.send(taskMethod(method, id))
	return l.caller.next()
}

// nextBut returns what the server hears next, apart from the gateway's own looks at a task.
func (l link) nextBut() string {
	for {
		m := l.server.next()
		if testbed.Field(m, "method") != methodGetTask {
			return m
		}
		l.server.respond(m, serversTask)
	}
}

func TestATaskWaitsForThePersonAndThenStandsForTheServers(t *testing.T) {
	r := newRig(t, 0)
	l := r.connect()
	l.caller.send(callOf(1, "write", asTask))
	id := testbed.Field(l.caller.next(), "result.task.taskId")
	contains(t, l.ask(methodGetTask, id), `"status":"working"`, phrase.State("pending"), `"ttl":null`)
	l.caller.send(rpc(`"id":2,"method":"tasks/list"`))
	l.server.respond(l.server.next(), `{"tasks":[]}`)
	want(t, testbed.Field(l.caller.next(), "result.tasks.0.taskId"), id)

	l.caller.send(taskMethod(methodTaskResult, id))
	must(t, r.prompt().Approve())
	call := l.server.next()
	want(t, raw(call, "params", "task"), `{"ttl":60000}`)
	l.server.respond(call, `{"task":`+serversTask+`}`)
	fetch := l.nextBut()
	want(t, raw(fetch, "params"), `{"taskId":"s1"}`)

	l.server.send(rpc(`"id":5,"method":"elicitation/create","params":{`+relatedToOwn+`}`, "s1"))
	want(t, raw(l.caller.next(), "params"), fmt.Sprintf("{"+relatedToOwn+"}", id))
	l.caller.send(rpc(`"id":5,"result":{`+relatedToOwn+`}`, id))
	want(t, raw(l.nextBut(), "result"), fmt.Sprintf("{"+relatedToOwn+"}", "s1"))
	want(t, r.approvals("0.outcome"), "")

	l.server.respond(fetch, fmt.Sprintf(`{"isError":true,`+relatedToOwn+`}`, "s1"))
	want(t, raw(l.caller.next(), "result"), fmt.Sprintf(`{"isError":true,`+relatedToOwn+`}`, id))
	r.awaitOutcome("failed")
}

func TestATasksOutcomeIsRecordedThoughItsCallerNeverLooks(t *testing.T) {
	for state, outcome := range map[string]string{"failed": "failed", "cancelled": "failed", "completed": "succeeded"} {
		t.Run(state, func(t *testing.T) {
			r := newRig(t, 0)
			l := r.connect()
			l.caller.send(callOf(1, "read", asTask))
			l.server.respond(l.server.next(), `{"task":`+serversTask+`}`)
			want(t, raw(l.caller.next(), "result", "task"), serversTask)
			look := l.server.next()
			want(t, r.approvals("0.outcome"), "")
			l.server.respond(look, `{"taskId":"s1","status":"`+state+`"}`)
			if state == "completed" {
				l.server.finish(l.server.next(), "done")
			}
			r.awaitOutcome(outcome)
		})
	}
}

func TestACallerWhoAskedForATaskGetsOneEvenForARefusal(t *testing.T) {
	r := newRig(t, 0)
	l := r.connect()
	for tool, sentence := range map[string]string{"write": phrase.State("denied"), "unlisted": phrase.NotPermitted} {
		l.caller.send(callOf(1, tool, asTask))
		id := testbed.Field(l.caller.next(), "result.task.taskId")
		if tool == "write" {
			must(t, r.prompt().Deny())
		}
		want(t, textOf(l.ask(methodTaskResult, id)), sentence)
		contains(t, l.ask(methodGetTask, id), `"status":"completed"`)
		contains(t, l.ask(methodCancelTask, id), "-32602")
	}
	l.quiet()
}

func TestCancellingATaskWithdrawsItsApproval(t *testing.T) {
	r := newRig(t, 0)
	l := r.connect()
	l.caller.send(callOf(1, "write", asTask))
	id := testbed.Field(l.caller.next(), "result.task.taskId")
	contains(t, l.ask(methodCancelTask, id), `"status":"cancelled"`)
	testbed.Eventually(t, "the approval to be cancelled", func() bool { return r.approvals("0.status") == "cancelled" })
	contains(t, l.ask(methodGetTask, id), `"status":"cancelled"`)
	l.quiet()
}

func TestAClientOfTheTasksExtensionWaitsInATaskOnAServerThatHasNone(t *testing.T) {
	r := newRig(t, 0)
	l := r.connect()
	l.caller.send(callOf(1, "read", "{},"+takesTasks))
	l.server.finish(l.server.next(), "read")
	want(t, textOf(l.caller.next()), "read")

	l.caller.send(callOf(2, "write", "{},"+takesTasks))
	created := l.caller.next()
	want(t, testbed.Field(created, "result.resultType"), "task")
	id := testbed.Field(created, "result.taskId")
	must(t, r.prompt().Approve())
	l.server.finish(l.server.next(), "written")
	testbed.Eventually(t, "the result", func() bool {
		return testbed.Field(l.ask(methodGetTask, id), "result.result.content.0.text") == "written"
	})
	r.awaitOutcome("succeeded")

	// It has been delivered, so the same call needs the person again.
	l.caller.send(callOf(3, "write", "{},"+takesTasks))
	must(t, r.prompt().Deny())
}
