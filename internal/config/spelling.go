package config

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Two things that people write, and expect to work, are not YAML. Both are
// rewritten before parsing, and neither moves a line.

var jsonEscape = regexp.MustCompile(`(?i)\\(ud[89ab]..\\ud[c-f]..|.)`)

// unescapeJSON spells out the two escapes that JSON has and the YAML parser
// lacks: \/ and surrogate pairs.
func unescapeJSON(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var plain string
		if (len(escape) > 2 || escape[1] == '/') && json.Unmarshal([]byte(`"`+string(escape)+`"`), &plain) == nil {
			return []byte(plain)
		}
		return escape
	})
}

// Private-use characters stand in for the braces of a reference.
const maskedOpen, maskedClose = "\U0010fffc", "\U0010fffd"

var plainReference = regexp.MustCompile(`\$\{([\w./:-]+)\}`)

// maskReferences lets ${NAME} stand unquoted inside {…} and […].
func maskReferences(text []byte) []byte {
	if !bytes.Contains(text, []byte("${")) {
		return text
	}
	return plainReference.ReplaceAll(text, []byte("$$"+maskedOpen+"${1}"+maskedClose))
}

func unmaskReferences(node *yaml.Node) {
	node.Value = strings.ReplaceAll(strings.ReplaceAll(node.Value, maskedOpen, "{"), maskedClose, "}")
	for _, child := range node.Content {
		unmaskReferences(child)
	}
}
