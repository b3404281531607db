package gateway

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	methodCall      = "tools/call"
	methodCancelled = "notifications/cancelled"
	methodProgress  = "notifications/progress"

	maxOpenRequests = 1024
)

type message = jsonrpc.Message

// sink takes a message toward the caller. nil says that no answer will follow.
type sink func(message)

// callParams has every member of a tool call that reaches the server. Any other
// is dropped, or a server that ignores case could read "Name" where policy read "name".
type callParams struct {
	Name           string         `json:"name"`
	Arguments      jsontext.Value `json:"arguments"`
	Meta           jsontext.Value `json:"_meta,omitzero"`
	Task           jsontext.Value `json:"task,omitzero"`
	InputResponses jsontext.Value `json:"inputResponses,omitzero"`
	RequestState   jsontext.Value `json:"requestState,omitzero"`
}

// lenient lets faulty arguments through to Argseal, which refuses and records them.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
}

func readCall(r *jsonrpc.Request) (*callParams, error) {
	var params callParams
	if r.Method != methodCall || json.Unmarshal(r.Params, &params, lenient()) != nil || params.Name == "" {
		return nil, errors.New(`a tool call has the method "tools/call" and params with a name and arguments`)
	}
	if len(params.Arguments) == 0 || params.Arguments.Kind() == 'n' {
		params.Arguments = jsontext.Value("{}")
	}
	return &params, nil
}

// peek reads what it can of a message. What it cannot is the other end's to refuse.
func peek[T any](text []byte) (read T) {
	_ = json.Unmarshal(text, &read, lenient())
	return read
}

// marshal is for values made of strings, numbers and JSON that has been read, which cannot fail.
func marshal[T any](value T) []byte {
	text, _ := json.Marshal(value, lenient())
	return text
}

type meta struct {
	ProgressToken jsontext.Value `json:"progressToken"`
	// Version is sent from revision 2026-07-28 on.
	Version string `json:"io.modelcontextprotocol/protocolVersion"`
}

func metaOf(r *jsonrpc.Request) meta {
	return peek[struct {
		Meta meta `json:"_meta"`
	}](r.Params).Meta
}

func progressTokenOf(r *jsonrpc.Request) string {
	if r.Method != methodProgress {
		return ""
	}
	return string(peek[meta](r.Params).ProgressToken)
}

type cancellation struct {
	RequestID any `json:"requestId"`
}

func cancelledID(r *jsonrpc.Request) jsonrpc.ID {
	id, _ := jsonrpc.MakeID(peek[cancellation](r.Params).RequestID)
	return id
}

func failure(id jsonrpc.ID, code int64, text string) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: text}}
}

// notRun is a result in which the gateway speaks. It has isError, or a tool's
// output schema would reject it.
func notRun(sentence string, of meta) *jsonrpc.Response {
	type content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	result := struct {
		Content []content `json:"content"`
		IsError bool      `json:"isError"`
		Type    string    `json:"resultType,omitzero"`
	}{Content: []content{{"text", sentence}}, IsError: true}
	if of.Version != "" {
		result.Type = "complete"
	}
	return &jsonrpc.Response{Result: marshal(result)}
}

func succeeded(response *jsonrpc.Response) bool {
	result := peek[struct {
		IsError bool   `json:"isError"`
		Type    string `json:"resultType"`
	}](response.Result)
	return response.Error == nil && !result.IsError && result.Type != "input_required"
}

// progress counts in thousandths, to stay below the server's own, which follows.
func progress(of meta, count int, sentence string) *jsonrpc.Request {
	return &jsonrpc.Request{Method: methodProgress, Params: marshal(struct {
		Token    jsontext.Value `json:"progressToken"`
		Progress float64        `json:"progress"`
		Message  string         `json:"message"`
	}{of.ProgressToken, float64(count) / 1000, sentence})}
}
