package receipt

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/user/person"
)

// sentence says in plain words what an event records.
func sentence(kind event.Type, b *event.Body) string {
	if state, moved := StateOf(kind); moved {
		return moveSentence(state, b)
	}
	switch {
	case kind == event.DeliverySent && b.Delivery != nil:
		return "A prompt was sent by " + b.Delivery.Channel + "."
	case kind == event.DeliveryFailed && b.Delivery != nil:
		return fmt.Sprintf("Try %d at a prompt by %s failed.", b.Delivery.Attempt, b.Delivery.Channel)
	case kind == event.CardSeen:
		return "The card was on the screen."
	case kind == event.RequestJoined:
		return "The client asked for the same call again."
	case kind == event.RedemptionRefused && b.Execution != nil:
		return fmt.Sprintf("%s was refused a redemption (%s), for arguments that hash to %s.", b.Execution.Executor, b.Error, b.Execution.PresentedHash)
	case kind == event.RedemptionReplayed:
		return "The executor asked again for an answer that it had not got."
	case kind == event.OutcomeRecorded && b.Outcome != nil:
		return "The executor reported that the call " + outcome(b.Outcome) + "."
	}
	return because(string(kind), b)
}

func moveSentence(state approval.State, b *event.Body) string {
	switch {
	case state == approval.Pending:
		return b.Client + " made the request."
	case state == approval.Approved && b.Assurance != nil:
		return fmt.Sprintf("%s approved, %s. That met tier %s (%s), with auth_time %s.",
			b.User, how(b), b.Assurance.Met, strings.Join(b.Assurance.AMR, ", "), when(b.Assurance.AuthTime))
	case state == approval.Denied:
		return fmt.Sprintf("%s said no, %s.", b.User, how(b))
	case state == approval.Issued && b.Token != nil:
		return "The token " + b.Token.ID + " was issued."
	case state == approval.Redeemed && b.Execution != nil:
		return b.Execution.Executor + " redeemed the token."
	case state == approval.Superseded:
		return "The approval " + b.Related + " replaced this one."
	}
	return because("It ended as "+string(state), b)
}

func because(text string, b *event.Body) string {
	if b.Actor != "" {
		text += ", by " + b.Actor
	}
	if b.Reason != "" {
		text += ": " + b.Reason
	}
	return text + "."
}

// how says by what means the person answered.
func how(b *event.Body) string {
	switch answer := b.Answer; {
	case answer == nil:
		return "by voice, as the client reported it"
	case b.Device == nil || answer.Proof == nil || b.Assurance != nil && b.Assurance.Device == "":
		if answer.Button {
			return "with the button in " + answer.Via
		}
		return "through the link sent by " + answer.Via
	}
	kind := "device key"
	if person.DeviceKind(b.Device.Kind) == person.Passkey {
		kind = "passkey"
	}
	device := fmt.Sprintf("the %s \"%s\"", kind, cmp.Or(b.Device.Name, b.Device.ID))
	switch {
	case signature(b) == nil:
		return "in a browser that had used " + device + " earlier"
	case b.Answer.Proof.Verified && b.Device.Verifies:
		return "by signing with " + device + ", which checked who held it"
	}
	return "by signing with " + device
}

func signature(b *event.Body) *approval.Signature {
	if b.Answer == nil || b.Answer.Proof == nil {
		return nil
	}
	return b.Answer.Proof.Signature
}

func outcome(o *approval.Outcome) string {
	if o.Succeeded {
		return "succeeded"
	}
	return "failed"
}
