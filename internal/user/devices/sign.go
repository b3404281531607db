package devices

import (
	"context"
	"slices"
	"time"

	"github.com/go-webauthn/webauthn/protocol"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
)

// Nonce returns fresh randomness for one signature over an approval's card.
func (r *Registry) Nonce(a *approval.Approval, now time.Time) string {
	return r.newNonce(now, decisionSubject(a))
}

func decisionSubject(a *approval.Approval) string { return "decision\n" + a.ID }

func (r *Registry) statement(a *approval.Approval, decision approval.Decision, nonce string) []byte {
	return approval.Statement(r.parts.Config.Issuer, a.ID, a.Request.CardDigest, decision, nonce)
}

// Able returns the keys of one kind that could approve a request: those that
// are older than it, and that check their holder if it needs that.
func Able(keys []person.Device, kind person.DeviceKind, request *approval.Request) []person.Device {
	return slices.DeleteFunc(slices.Clone(keys), func(d person.Device) bool {
		return d.Kind != kind || d.Enrolled.After(request.Created) || request.Needs.Tier == tier.Verify && !d.Verifies
	})
}

// BeginApproval asks one of the approver's passkeys to sign the card. It changes nothing.
func (r *Registry) BeginApproval(ctx context.Context, a *approval.Approval, now time.Time) (*Ceremony, error) {
	account, err := r.Account(ctx, a.Request.Approver())
	if err != nil {
		return nil, err
	}
	if len(Able(account.Profile.Devices, person.Passkey, a.Request)) == 0 {
		return nil, refusal.New(refusal.NeedsDevice, "this person has no passkey that is older than the request; enrol one, and have the request sent again")
	}
	check := protocol.VerificationPreferred
	if a.Request.Needs.Tier == tier.Verify {
		check = protocol.VerificationRequired
	}
	// A passkey that is too new may sign as well. Its holder is then told why it
	// cannot approve, where the browser would only have failed.
	nonce, allowed := r.Nonce(a, now), descriptors(account.Profile.Devices)
	return r.assertionCeremony(nonce, challengeOf(string(r.statement(a, approval.Approve, nonce))), allowed, check)
}

// PasskeyProof checks that a passkey of the approver signed "approve" over this
// very card, and spends the nonce.
func (r *Registry) PasskeyProof(ctx context.Context, a *approval.Approval, response Response) (*approval.Proof, error) {
	assertion, err := parseAssertion(response.Credential)
	if err != nil {
		return nil, err
	}
	account, err := r.Account(ctx, a.Request.Approver())
	if err != nil {
		return nil, orRefuse(err, notEnrolled())
	}
	device, err := r.signer(account, assertion, approval.Challenge(r.statement(a, approval.Approve, response.Nonce)))
	if err != nil {
		return nil, err
	}
	if err := r.spendNonce(ctx, response.Nonce, decisionSubject(a)); err != nil {
		return nil, err
	}
	raw, data := assertion.Raw.AssertionResponse, assertion.Response.AuthenticatorData
	return &approval.Proof{
		User: account.User.ID, Device: device.ID, Verified: data.Flags.UserVerified(), Counter: data.Counter,
		Signature: &approval.Signature{
			Kind: string(person.Passkey), Nonce: response.Nonce, PublicKey: encode(device.PublicKey), Value: encode(raw.Signature),
			AuthenticatorData: encode(raw.AuthenticatorData), ClientDataJSON: encode(raw.ClientDataJSON),
		},
	}, nil
}
