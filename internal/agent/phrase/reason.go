package phrase

import "strings"

// Denied is the sentence for a denial, with the reason that the person gave, if
// any. The reason is kept on one line and cannot close its quotation marks, so
// that a model does not take any of it for Argseal's own words.
func Denied(reason string) string {
	words := strings.Join(strings.Fields(strings.ReplaceAll(reason, `"`, "'")), " ")
	if words == "" {
		return State("denied")
	}
	return `That was not approved, so I have not done it. The person who declined wrote: "` + words + `"`
}
