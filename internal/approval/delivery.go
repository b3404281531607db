package approval

// Delivery is one channel's prompt for an approval.
type Delivery struct {
	Channel string `json:"channel"`
	// Approver is whom it prompts; empty for the request's user.
	Approver string `json:"approver,omitzero"`
	// Reminder is set if they have been prompted before.
	Reminder bool `json:"reminder,omitzero"`
	// Buttons is set if the message itself can take an answer, and so must acknowledge a vote.
	Buttons bool `json:"buttons,omitzero"`
	// Step is the delivery's place in the routing. Step 0 goes out at once.
	Step int `json:"step,omitzero"`
	// Due is when the delivery's next job may run, in Unix milliseconds.
	Due   int64         `json:"due,omitzero"`
	State DeliveryState `json:"state"`
	// Attempts counts the tries that have ended.
	Attempts int `json:"attempts,omitzero"`
	// Closes is set if the channel is told when the approval leaves pending.
	Closes bool `json:"closes,omitzero"`
	// Ref is the vendor's name for the message that was sent.
	Ref string `json:"ref,omitzero"`
	// Reached has a digest of each address that took the prompt while another
	// of the person's did not, so that a retry leaves those alone.
	Reached []string `json:"reached,omitzero"`
	// Confirmed is set once the vendor has reported the message delivered.
	Confirmed bool `json:"confirmed,omitzero"`
}

// DeliveryState is how far a prompt has come.
type DeliveryState string

// The states of a delivery.
const (
	// Waiting belongs to a later step, or is between two tries.
	Waiting DeliveryState = "waiting"
	Sent    DeliveryState = "sent"
	Failed  DeliveryState = "failed"
	// Skipped was no longer needed when its turn came.
	Skipped DeliveryState = "skipped"
)

// Prompts reports whether one of a person's deliveries matches.
func (a *Approval) Prompts(person string, match func(Delivery) bool) bool {
	for i, d := range a.Deliveries {
		if a.Recipient(i) == person && match(d) {
			return true
		}
	}
	return false
}

// Awaits reports whether a delivery's recipient still needs to be brought to the card.
func (a *Approval) Awaits(delivery int) bool {
	view := a.For(a.Recipient(delivery))
	return a.State == Pending && view != nil && a.AssuranceOf(a.Recipient(delivery)) == nil && (view.Seen.IsZero() || a.Deliveries[delivery].Reminder)
}
