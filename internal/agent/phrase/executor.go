package phrase

// Sentences of a guard and of the gateway.
const (
	// Repeat follows [Pending] when the caller can wait no longer.
	Repeat = "This call has not run yet; repeat this call with the same arguments to keep waiting."
	// NotStarted is an approved call that never reached whatever runs it.
	NotStarted = "The call could not be started, so nothing has been done. This is not a refusal."
	// Unapproved is a call that came with no token, or with one that is not good for it.
	Unapproved = "I do not have an approval for exactly that, so nothing has been done."
)

// Code is [Refusal] for the codes of a refused redemption too.
func Code(code string) string {
	switch code {
	case "denied", "cancelled", "superseded":
		return State(code)
	case "unexpected_answer":
		return Unavailable
	case "expired":
		return State("lapsed")
	case "insufficient_user_authentication", "invalid_token", "invalid_dpop_proof",
		"user_mismatch", "tool_mismatch", "args_mismatch", "stale_context":
		return Unapproved
	}
	return Refusal(code)
}
