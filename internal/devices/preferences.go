package devices

import (
	"context"
	"crypto/ecdh"
	"slices"
	"strings"

	"github.com/argseal/argseal/internal/event"
	"github.com/argseal/argseal/internal/person"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/service"
)

// maxSubscriptions is how many browsers are notified. One more replaces the oldest.
const maxSubscriptions = 10

// prefer changes the profile of someone who is signed in, unless their key has
// been removed meanwhile.
func (r *Registry) prefer(ctx context.Context, s *Session, what string, change func(*person.Profile)) error {
	return r.edit(ctx, s.User.ID, func(c *service.Change, profile *person.Profile) error {
		if profile.Device(s.Device.ID) == nil {
			return noSession()
		}
		change(profile)
		r.record(c, ProfileChanged, event.Body{Actor: "user", Reason: what, Device: service.DeviceFacts(s.Device)})
		return nil
	})
}

// SetChannels records the channels that the user prefers; none means no preference.
func (r *Registry) SetChannels(ctx context.Context, s *Session, channels []string) error {
	return r.prefer(ctx, s, "preferred channels: ["+strings.Join(channels, ", ")+"]", func(p *person.Profile) { p.Channels = channels })
}

// Subscribe adds a browser's Web Push subscription, which lasts as long as the
// session's key. The caller has checked that the endpoint is a push service's.
func (r *Registry) Subscribe(ctx context.Context, s *Session, sub person.Subscription) error {
	const longestEndpoint, authSize = 2048, 16
	point, badPoint := anyBase64(sub.P256DH)
	auth, badAuth := anyBase64(sub.Auth)
	if _, err := ecdh.P256().NewPublicKey(point); err != nil || badPoint != nil || badAuth != nil || len(auth) != authSize || len(sub.Endpoint) > longestEndpoint {
		return refusal.New(refusal.InvalidRequest, "that is not a Web Push subscription; send endpoint, p256dh and auth as the browser gave them")
	}
	sub.P256DH, sub.Auth, sub.Device = encode(point), encode(auth), s.Device.ID
	return r.prefer(ctx, s, "a browser subscribed to notifications", func(p *person.Profile) {
		unsubscribe(p, sub.Endpoint)
		reachable(p, sub.Endpoint)
		p.Subscriptions = append(p.Subscriptions[max(0, len(p.Subscriptions)+1-maxSubscriptions):], sub)
	})
}

// Unsubscribe removes a browser's Web Push subscription.
func (r *Registry) Unsubscribe(ctx context.Context, s *Session, endpoint string) error {
	return r.prefer(ctx, s, "a browser unsubscribed from notifications", func(p *person.Profile) { unsubscribe(p, endpoint) })
}

func unsubscribe(p *person.Profile, endpoint string) {
	p.Subscriptions = slices.DeleteFunc(p.Subscriptions, func(s person.Subscription) bool { return s.Endpoint == endpoint })
}
