package site

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/text/locale"
)

// Result returns the start of what an executor reported, as fields: one to each
// member of an object, and otherwise just one. Nothing is decided by it, so
// unlike an argument it may be cut short.
func Result(outcome *approval.Outcome, words *locale.Catalog) []card.Field {
	const mostFields = 20
	if outcome == nil || len(outcome.Result) == 0 || outcome.Result.Kind() == 'n' {
		return nil
	}
	if outcome.Result.Kind() != '{' {
		return []card.Field{{Label: words.Text("pages.card.result"), Value: excerpt(outcome.Result)}}
	}
	var fields []card.Field
	decoder := jsontext.NewDecoder(bytes.NewReader(outcome.Result))
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		if len(fields) == mostFields {
			return append(fields, card.Field{Label: "…", Value: "…"})
		}
		// The result was valid JSON when it was stored.
		name, _ := decoder.ReadValue()
		label := excerpt(name)
		value, _ := decoder.ReadValue()
		fields = append(fields, card.Field{Label: label, Value: excerpt(value)})
	}
	return fields
}

func excerpt(value jsontext.Value) string {
	const longest = 400
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		value = text
	}
	text, count := string(value), 0
	for i := range text {
		if count++; count > longest {
			return card.Visible(text[:i]) + "…"
		}
	}
	return card.Visible(text)
}
