// Package card renders what the person sees from a held call. It does no I/O.
// A card is plain text throughout: pages and channels escape it, and add no
// fact of their own.
package card

// Card is rendered once, stored with the approval, and named by its digest.
//
// Here and in [Field], members are in the order of their JSON names and hold
// only text, so that the plain encoding is already the canonical one.
type Card struct {
	// Message is the binding_message: the client's words, not the server's.
	Message string `json:"binding_message,omitzero"`
	// Client is the name of who is asking, from the config.
	Client string `json:"client"`
	// Facts come from the tool's own back end, and name the resource and its revision.
	Facts []Field `json:"facts,omitzero"`
	// Fields show every argument.
	Fields []Field `json:"fields,omitzero"`
	// Locale is the BCP 47 tag of the card's wording.
	Locale string `json:"locale"`
	// Permit is what the person can allow beside this call, if anything.
	Permit *PermitText `json:"permit,omitzero"`
	// Salt is random, so that a client, which knows all the rest, cannot work
	// out the digest.
	Salt   string   `json:"salt"`
	Scopes []string `json:"scopes,omitzero"`
	Title  string   `json:"title"`
	Tool   string   `json:"tool,omitzero"`
	// User names the person on whose behalf the call is made, on another approver's card.
	User string `json:"user,omitzero"`
	// Warnings are sentences such as "this same call already ran".
	Warnings []string `json:"warnings,omitzero"`
}

// Field is one labelled value, or a list or object of further fields.
type Field struct {
	// Full is the value as it was sent, where Value is masked, shortened or converted.
	Full  string  `json:"full,omitzero"`
	Items []Field `json:"items,omitzero"`
	Label string  `json:"label"`
	Value string  `json:"value,omitzero"`
}
