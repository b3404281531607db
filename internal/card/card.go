// Package card renders what the person sees from a held call. It does no I/O.
// A card is plain text throughout: pages and channels escape it, and add no
// fact of their own.
package card

// Card is rendered once, stored with the approval, and named by its digest.
type Card struct {
	// Salt is random, so that a client, which knows all the rest, cannot work
	// out the digest.
	Salt string `json:"salt"`
	// Locale is the BCP 47 tag of the card's wording.
	Locale string `json:"locale"`
	// Client is the name of who is asking, from the config.
	Client string `json:"client"`
	Title  string `json:"title"`
	Tool   string `json:"tool,omitzero"`
	// Fields show every argument.
	Fields []Field `json:"fields,omitzero"`
	// Facts come from the tool's own back end, and name the resource and its revision.
	Facts  []Field  `json:"facts,omitzero"`
	Scopes []string `json:"scopes,omitzero"`
	// Message is the binding_message: the client's words, not the server's.
	Message string `json:"binding_message,omitzero"`
	// Warnings are sentences such as "this same call already ran".
	Warnings []string `json:"warnings,omitzero"`
}

// Field is one labelled value, or a list or object of further fields.
type Field struct {
	Label string `json:"label"`
	Value string `json:"value,omitzero"`
	// Full is the whole value where Value is masked or shortened.
	Full  string  `json:"full,omitzero"`
	Items []Field `json:"items,omitzero"`
}
