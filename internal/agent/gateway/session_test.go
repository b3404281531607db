package gateway

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/argseal/argseal/internal/testbed"
)

func TestAllButToolCallsPassesUnchangedBothWays(t *testing.T) {
	l := newRig(t, 0).connect()
	for _, step := range []struct {
		from, to *peer
		members  string
	}{
		{l.caller, l.server, `"id":1,"method":"tools/list","params":{"cursor":"<2>","_meta":{"progressToken":7}}`},
		{l.server, l.caller, `"method":"notifications/progress","params":{"progressToken":7,"progress":1.50}`},
		{l.server, l.caller, `"id":1,"method":"sampling/createMessage","params":{"z":1,"a":9007199254740993}`},
		{l.caller, l.server, `"id":1,"error":{"code":-1,"message":"no","data":[1e400]}`},
		{l.server, l.caller, `"id":1,"result":{"tools":[{"name":"write","future":true}],"nextCursor":"3"}`},
		{l.caller, l.server, `"id":"a","method":"vendor/unknown"`},
		{l.caller, l.server, `"method":"notifications/cancelled","params":{"requestId":"a"}`},
		{l.server, l.caller, `"method":"notifications/resources/updated","params":{"uri":"file:///é"}`},
	} {
		step.from.send(rpc("%s", step.members))
		want(t, step.to.next(), rpc("%s", step.members))
	}
}

func TestNoSpellingOfAToolCallGoesRoundPolicy(t *testing.T) {
	l := newRig(t, 0).connect()
	l.caller.send(rpc(`"method":"tools/call","params":{"name":"write"}`))
	for _, members := range []string{
		`"method":"Tools/Call","params":{"name":"write"}`, `"method":"tools/call ","params":{"name":"write"}`,
		`"method":"tools/call","params":["write",{}]`, `"method":"tools/call","params":{"Name":"write"}`, `"method":"tools/call"`,
	} {
		l.caller.send(rpc(`"id":1,%s`, members))
		want(t, testbed.Field(l.caller.next(), "error.code"), "-32602")
	}
	l.quiet()
	l.caller.send(rpc(`"id":2,"method":"tools/call","params":{"name":"write","name":"read","Name":"write","Arguments":{"x":1},"_meta":{"k":1.0}}`))
	want(t, testbed.Field(l.server.next(), "params"), `{"name":"read","arguments":{},"_meta":{"k":1.0}}`)
	l.caller.send(cancelOf(2))
}

func TestOpenRequestsAreDistinctAndLimited(t *testing.T) {
	l := newRig(t, 0).connect()
	for id := range maxOpenRequests {
		l.caller.send(rpc(`"id":%d,"method":"ping"`, id))
		l.server.next()
	}
	for id, cause := range map[int]string{0: "still open", maxOpenRequests: fmt.Sprint(maxOpenRequests)} {
		l.caller.send(callOf(id, "read", "{}"))
		want(t, strings.Contains(testbed.Field(l.caller.next(), "error.message"), cause), true)
	}
	must(t, l.caller.conn.Close())
	must(t, receive(t, l.ended))
}

func TestAServerThatStopsEndsTheSessionWithAnError(t *testing.T) {
	l := newRig(t, 0).connect()
	l.caller.send(rpc(`"id":1,"method":"ping"`))
	l.server.next()
	must(t, l.server.conn.Close())
	want(t, testbed.Field(l.caller.next(), "error.message"), errServerGone.Error())
	want(t, errors.Is(receive(t, l.ended), errServerGone), true)
}

func FuzzTheServerReadsTheCallThatPolicyRead(f *testing.F) {
	for _, seed := range []string{`{"name":"a"}`, `{"name":"a","NAME":"b","arguments":null}`, `{"n\u0061me":"a","name":"b","arguments":{"a":1}}`, `[]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		params, err := readCall(&jsonrpc.Request{Method: methodCall, Params: []byte(text)})
		if err != nil {
			return
		}
		var sloppy struct{ Name jsontext.Value }
		must(t, json.Unmarshal(marshal(params), &sloppy, lenient(), json.MatchCaseInsensitiveNames(true)))
		want(t, peek[string](sloppy.Name), peek[string](marshal(params.Name)))
	})
}

func FuzzReadEvents(f *testing.F) {
	f.Add(": hello\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"method\":\"a\"}\r\n\r\ndata:\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		count := 0
		readEvents(strings.NewReader(stream), func(message) { count++ })
		want(t, count <= strings.Count(stream, "data:"), true)
	})
}
