package person

// Hint names a user. The first of its members that is set counts.
type Hint struct {
	// ID is exactly a user's id.
	ID string
	// Subject is a user's subject at the upstream provider.
	Subject string
	// Text is a login_hint: an id, an e-mail address, a phone number or a subject identifier.
	Text string
}
