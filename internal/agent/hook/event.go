package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/internal/text/textfile"
)

// maxEvent is generous, since an event after an edit can hold the whole file twice.
const maxEvent = 64 << 20

// phase is where in a tool call an event comes.
type phase int

const (
	before phase = iota
	question
	after
)

// event has the members that any host sends.
type event struct {
	host  *Host
	phase phase

	Name    string         `json:"hook_event_name"`
	Session string         `json:"session_id"`
	Folder  string         `json:"cwd"`
	Tool    string         `json:"tool_name"`
	Input   jsontext.Value `json:"tool_input"`
	CallID  string         `json:"tool_use_id"`
	// Response is what the tool gave back.
	Response jsontext.Value `json:"tool_response"`

	// The rest are Cursor's.
	CursorVersion string         `json:"cursor_version"`
	Conversation  string         `json:"conversation_id"`
	Roots         []string       `json:"workspace_roots"`
	Command       jsontext.Value `json:"command"`
	Output        jsontext.Value `json:"tool_output"`
}

// read returns the event even with an error, as far as it is known, so that the
// refusal can take the form that this kind of event needs.
func (h *Host) read(input io.Reader) (*event, error) {
	e := new(event)
	text, err := textfile.Read(input, maxEvent)
	if err == nil {
		// Faults inside the arguments are for the server to name.
		err = json.Unmarshal(text, e, jsontext.AllowInvalidUTF8(true))
	}
	// Cursor also runs the hooks that it finds in Claude Code's settings.
	if e.host = h; e.CursorVersion != "" {
		e.host = Cursor
	}
	known := e.place()
	if err == nil && e.host == Cursor {
		err = e.fromCursor()
	}
	switch {
	case err != nil:
		return e, fmt.Errorf("the input is not one event of %s in JSON: %w", h.Title, err)
	case !known:
		return e, fmt.Errorf("%.60q is not an event of %s that the hook answers; run `argseal hook install %s` to set it up", e.Name, h.Title, h.Name)
	case e.Tool == "" || e.Input.Kind() != '{':
		return e, errors.New("the event needs a tool_name, and a tool_input that is a JSON object")
	}
	return e, nil
}

// place sets the event's phase, and reports whether its name is known.
func (e *event) place() bool {
	narrower := func(names ...string) bool { return e.host == Cursor && slices.Contains(names, e.Name) }
	switch {
	case e.Name == "":
		return false
	case e.Name == e.host.question:
		e.phase = question
	case slices.Contains(e.host.after, e.Name), narrower("afterShellExecution", "afterMCPExecution"):
		e.phase = after
	default:
		return e.Name == e.host.before || narrower("beforeShellExecution", "beforeMCPExecution")
	}
	return true
}

// fromCursor fills the common members from Cursor's own.
func (e *event) fromCursor() (err error) {
	e.Session = cmp.Or(e.Conversation, e.Session)
	if e.Folder == "" && len(e.Roots) > 0 {
		e.Folder = e.Roots[0]
	}
	if e.Response = unquoted(e.Output); e.Name != "beforeShellExecution" && e.Name != "afterShellExecution" {
		e.Input = unquoted(e.Input)
		return nil
	}
	if e.Command.Kind() != '"' {
		return errors.New("it has no command")
	}
	e.Tool = "Shell"
	e.Input, err = json.Marshal(map[string]jsontext.Value{"command": e.Command})
	return err
}

// unquoted returns the JSON that a string holds, and any other value as it is.
func unquoted(value jsontext.Value) jsontext.Value {
	var text string
	if json.Unmarshal(value, &text) == nil && jsontext.Value(text).IsValid() {
		return jsontext.Value(text)
	}
	return value
}
