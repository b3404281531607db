// Package phrase holds what an agent is told of each outcome, on every route and
// in every client. A sentence can be spoken as it is. It never claims success
// early, and names no method, channel, tier or account. It is the same whoever
// must approve, since that may be someone other than the caller.
//
// These are the English sentences, which the clients' libraries fall back on.
// Package speech finds each one in the tenant's catalogues.
package phrase

import "strings"

// Sentences for outcomes that are not an approval's state.
const (
	// Confirm follows the narration of a call that a spoken answer settles.
	Confirm = "I have not done this yet. Shall I go ahead?"
	// Device follows the pending sentence if only the user can approve the tool's calls.
	Device = "Please check your device."
	// Succeeded and Failed follow the executor's report.
	Succeeded = "That is done."
	Failed    = "That was approved, but it did not go through."
	// Unknown is a run whose result never came back.
	Unknown = "That was approved and started, but I could not confirm the result. I will not run it again; " +
		"please have it checked."
	// NotPermitted is a missing permission.
	NotPermitted = "I do not have permission to do that, so I have not done it and will not try another way."
	// Halted is an admin's stop.
	Halted = "An administrator has stopped this for now, so nothing has been done and I will not try another way."
	// Invalid is a request that could not be read, or whose arguments were refused.
	Invalid = "The request was not valid, so nothing has been done."
	// TooMany is a limit on prompts.
	TooMany = "There have been too many requests just now, so nothing has been done. Please wait a minute."
	// OverQuota is a request that could not be delivered, for that reason.
	OverQuota = "I could not ask for approval, because the daily quota of messages is used up. Nothing has been done."
	// TooFew is a request that ended as undeliverable, although someone had approved it.
	TooFew = "Not everyone who must approve that could do so, so nothing has been done."
	// Unavailable is an outage.
	Unavailable = "Approvals are unavailable right now, so nothing has been done. This is not a refusal; " +
		"please try again shortly."
	// AskAgain is a request that ended early, and would be answered if it were made again.
	AskAgain = "That request has to be made again, and nothing has been done yet."
	// Lost is an approval whose token never arrived.
	Lost = "The approval was lost on its way to me, so nothing has been done. " +
		"Tell me if you want me to ask for a new one."
)

// State returns the sentence for an approval's state.
func State(state string) string {
	switch state {
	case "pending":
		return "I have asked for approval. Nothing will be done until it is given."
	case "approved", "issued":
		return "That is approved, but it has not been done yet."
	case "redeemed":
		return "That is approved and has been started. I do not have the result yet."
	case "denied", "unverified":
		return "That was not approved, so I have not done it and will not ask again."
	case "expired", "abandoned":
		return "The request ran out of time without an answer, so nothing has been done."
	case "lapsed":
		return "The approval ran out before it was used, so nothing has been done."
	case "undeliverable":
		return "I could not reach anyone for approval, so nothing has been done."
	case "superseded":
		return "That request was replaced by a newer one, and will not be carried out."
	case "cancelled":
		return "That request was cancelled, so nothing has been done."
	}
	return Unavailable
}

// Pending is the sentence for a pending approval, with its short code if it has one.
func Pending(shortCode string) string {
	if shortCode == "" {
		return State("pending")
	}
	return State("pending") + " Your code is " + Spelled(shortCode) + "."
}

// Spelled puts spaces between a short code's digits, so that each is spoken by itself.
func Spelled(shortCode string) string { return strings.Join(strings.Split(shortCode, ""), " ") }

// RefusedBy returns the sentence for an answer's refused_by.
func RefusedBy(refuser string) string {
	if refuser == "halt" {
		return Halted
	}
	return NotPermitted
}

// Refusal returns the sentence for the error code of a refused request.
func Refusal(code string) string {
	switch code {
	case "access_denied":
		return State("denied")
	case "too_many_requests":
		return TooMany
	case "ask_locally":
		return Confirm
	case "unknown_user_id", "card_too_long":
		return State("undeliverable")
	case "unauthorized_client", "invalid_client", "unauthorized", "forbidden", "invalid_scope":
		return NotPermitted
	case "already_redeemed":
		return "That has already been started, so I will not run it again."
	case "", "temporarily_unavailable":
		return Unavailable
	}
	return Invalid
}
