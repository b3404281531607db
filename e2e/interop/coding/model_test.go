//go:build interop

package coding_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// call is what the model does in one turn. With no tool, it says that it is done.
type call struct{ tool, input string }

// model speaks the three vendors' streaming APIs, and lets a test take each turn.
// It is also the agents' proxy, and refuses whatever they would fetch elsewhere.
type model struct {
	*httptest.Server
	t     *testing.T
	turns atomic.Int32
	heard chan string
	calls chan call
}

func newModel(t *testing.T) *model {
	m := &model{t: t, heard: make(chan string), calls: make(chan call)}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// listen waits for the agent's next request, which holds the results of all calls so far.
func (m *model) listen(ended <-chan struct{}) string {
	m.t.Helper()
	select {
	case body := <-m.heard:
		return body
	case <-ended:
		m.t.Fatal("the agent ended early")
	case <-time.After(3 * time.Minute):
		m.t.Fatal("the agent did not come back to the model")
	}
	return ""
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var write func(w io.Writer, id string, c call)
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost || r.URL.IsAbs():
	case path == "/v1/messages":
		write = anthropic
	case path == "/v1/responses":
		write = openAI
	case strings.HasSuffix(path, ":streamGenerateContent"):
		write = google
	}
	if write == nil {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	var next call
	// A request with no shell among its tools is for a title or a summary.
	if text := string(body); strings.Contains(text, `"name":"Bash"`) || strings.Contains(text, `"exec_command"`) || strings.Contains(text, `"run_shell_command"`) {
		select {
		case m.heard <- text:
		case <-m.t.Context().Done():
		}
		select {
		case next = <-m.calls:
		case <-m.t.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(w, fmt.Sprint("call_", m.turns.Add(1)), next)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func send(w io.Writer, kind, members string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, members)
}

func anthropic(w io.Writer, id string, c call) {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, c.tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(c.input)+`}`, "tool_use"
	}
	send(w, "message_start", `,"message":{"id":"m_`+id+`","type":"message","role":"assistant","model":"sample","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`)
	send(w, "content_block_start", `,"index":0,"content_block":`+block)
	send(w, "content_block_delta", `,"index":0,"delta":`+delta)
	send(w, "content_block_stop", `,"index":0`)
	send(w, "message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1}`)
	send(w, "message_stop", "")
}

func openAI(w io.Writer, id string, c call) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	switch {
	case c.tool == "apply_patch":
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, c.tool, quote(c.input))
	case c.tool != "":
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, id, c.tool, quote(c.input))
	}
	send(w, "response.created", `,"response":{"id":"r_`+id+`"}`)
	send(w, "response.output_item.done", `,"item":`+item)
	send(w, "response.completed", `,"response":{"id":"r_`+id+`"}`)
}

func google(w io.Writer, _ string, c call) {
	part := `{"text":"Done."}`
	if c.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.tool, c.input)
	}
	fmt.Fprintf(w, "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[%s]},\"finishReason\":\"STOP\"}]}\n\n", part)
}
