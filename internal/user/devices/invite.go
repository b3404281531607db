package devices

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/notice"
)

// ownInvitationTTL is for an invitation that the person makes for themselves,
// and so uses at once.
const ownInvitationTTL = 10 * time.Minute

// Invitation lets whoever holds its URL enrol one key.
type Invitation struct {
	URL     string
	Expires time.Time
}

// invitation is what is stored. A user has one at most, so a new one revokes the last.
type invitation struct {
	Hash    []byte    `json:"hash"`
	Made    time.Time `json:"made"`
	Expires time.Time `json:"expires"`
	// Actor is who invited, as in an event.
	Actor string `json:"actor"`
	// Device is the key whose session invited. The invitation ends with it.
	Device string `json:"device,omitzero"`
	// First is set if it holds only while the user has no key.
	First bool `json:"first,omitzero"`
}

// Invite makes an invitation on an operator's word, and tells the user that it
// did. actor is as in an event.
func (r *Registry) Invite(ctx context.Context, user, actor string) (Invitation, error) {
	return r.invite(ctx, user, r.parts.Config.Site.InvitationTTL, invitation{Actor: actor})
}

// InviteAnother makes an invitation for a further device of someone who is signed in.
func (r *Registry) InviteAnother(ctx context.Context, s *Session) (Invitation, error) {
	return r.invite(ctx, s.User.ID, ownInvitationTTL, invitation{Actor: "user", Device: s.Device.ID})
}

// InviteFirst makes an invitation for someone who has just signed in at the
// upstream provider. It is a conflict if they already have a key.
func (r *Registry) InviteFirst(ctx context.Context, user string) (Invitation, error) {
	return r.invite(ctx, user, ownInvitationTTL, invitation{Actor: "upstream", First: true})
}

func (r *Registry) invite(ctx context.Context, id string, ttl time.Duration, stored invitation) (Invitation, error) {
	account, err := r.Account(ctx, id)
	if err != nil {
		return Invitation{}, err
	}
	if stored.First && len(account.Profile.Devices) > 0 {
		return Invitation{}, refusal.New(refusal.Conflict, "this user already has a device; add another from the inbox, or with a new invitation")
	}
	secret, err := seal(r, "invitation", account.User.ID)
	if err != nil {
		return Invitation{}, err
	}
	hash := sha256.Sum256([]byte(secret))
	stored.Hash = hash[:]
	err = r.parts.Records.Change(ctx, account.User.ID, func(c *records.Change) error {
		stored.Made, stored.Expires = c.Now(), c.Now().Add(ttl)
		r.invitations.Put(c, &stored, stored.Expires)
		r.record(c, Invited, event.Body{Actor: stored.Actor})
		if stored.Device == "" && !stored.First {
			r.announce(c, notice.Invited, account.User, "")
		}
		return nil
	})
	if err != nil {
		return Invitation{}, err
	}
	return Invitation{r.url("enrol", secret), stored.Expires}, nil
}

func badInvitation() error {
	return refusal.New(refusal.NotFound, "this invitation is unknown, used, replaced or out of time; ask for a new one")
}

// Invitee returns the account that an invitation's secret is good for. It changes nothing.
func (r *Registry) Invitee(ctx context.Context, secret string) (Account, error) {
	user, ok := unseal[string](r, "invitation", secret)
	if !ok {
		return Account{}, badInvitation()
	}
	account, err := r.Account(ctx, *user)
	if err != nil {
		return Account{}, orRefuse(err, badInvitation())
	}
	stored, err := r.invitations.Read(ctx, r.parts.Records, *user)
	if err != nil {
		return Account{}, err
	}
	now, err := r.parts.Records.Now(ctx)
	if err != nil {
		return Account{}, err
	}
	if !stored.admits(secret, account, now) {
		return Account{}, badInvitation()
	}
	return account, nil
}

func (i *invitation) admits(secret string, account Account, now time.Time) bool {
	hash := sha256.Sum256([]byte(secret))
	profile := account.Profile
	return subtle.ConstantTimeCompare(hash[:], i.Hash) == 1 && now.Before(i.Expires) &&
		!profile.Disabled && profile.HeldAt(i.Made) && i.Made.After(profile.LastDisabled) &&
		(!i.First || len(profile.Devices) == 0) && (i.Device == "" || profile.Device(i.Device) != nil)
}
