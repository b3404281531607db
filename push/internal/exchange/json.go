package exchange

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Do makes the try's request, for an API that needs no SDK, and returns the
// answer's body. It is nil if there was no answer. body is JSON, or nil.
func (t *Try) Do(method, url string, body []byte) []byte {
	request, err := http.NewRequestWithContext(t.Context, method, url, bytes.NewReader(body))
	if err != nil {
		return nil
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	answer, err := t.RoundTrip(request)
	if err != nil {
		return nil
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body) // RoundTrip has it in memory.
	return text
}

// JSON encodes a request made of strings, numbers and structs, which cannot fail.
func JSON[T any](request T) []byte {
	body, _ := json.Marshal(request, jsontext.AllowInvalidUTF8(true))
	return body
}
