package approval

// Delivery is one channel's prompt for an approval.
type Delivery struct {
	Channel string `json:"channel"`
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
