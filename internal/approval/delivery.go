package approval

// Delivery is one channel's prompt to one approver.
type Delivery struct {
	// Number tells it from the approval's other deliveries, and is part of its link.
	Number  int    `json:"number,omitzero"`
	Channel string `json:"channel"`
	// Reminder is set if they have been prompted before.
	Reminder bool `json:"reminder,omitzero"`
	// Buttons is set if the message itself can take an answer, and so must acknowledge a vote.
	Buttons bool `json:"buttons,omitzero"`
	// Paired is set if it goes to a paired phone, and so is of no use once that is removed.
	Paired bool `json:"paired,omitzero"`
	// Step is the delivery's place in the routing. Step 0 goes out at once.
	Step int `json:"step,omitzero"`
	// Due is when the delivery's next job may run, in Unix milliseconds.
	Due   int64         `json:"due,omitzero"`
	State DeliveryState `json:"state"`
	// Attempts counts the tries that have ended.
	Attempts int `json:"attempts,omitzero"`
	// Closes is set if the channel is told when the approval leaves pending.
	Closes bool `json:"closes,omitzero"`
	// Closed is set once the message that tells it has been scheduled.
	Closed bool `json:"closed,omitzero"`
	// Shows is what a message with buttons says, once its rewrites have run.
	Shows Standing `json:"shows,omitzero"`
	// Ref is the vendor's name for the message that was sent.
	Ref string `json:"ref,omitzero"`
	// Reached has a digest of each address that took the prompt while another
	// of the person's did not, so that a retry leaves those alone.
	Reached []string `json:"reached,omitzero"`
	// OverQuota is set if it failed because the day's messages on its channel were used up.
	OverQuota bool `json:"over_quota,omitzero"`
	// NotNamed is set if it was given up because the person was no longer among the approvers.
	NotNamed bool `json:"not_named,omitzero"`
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
