package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push/webpush"
	"github.com/argseal/argseal/store"
)

// The events of a browser's Web Push subscription.
const (
	Subscribed   event.Type = "subscription.added"
	Unsubscribed event.Type = "subscription.removed"
)

// maxSubscriptions is per person. A further one replaces the oldest.
const maxSubscriptions = 10

type sealedKey struct {
	Sealed []byte `json:"sealed"`
}

var vapid = records.Define[sealedKey]("vapid_key", records.BackedUp, records.Impersonal)

func subscriptionAddress(s person.Subscription) string {
	return webpush.Address(s.Endpoint, s.P256DH, s.Auth)
}

func (d *Dispatcher) useConfiguredKey(c *config.WebPush) error {
	if c.PrivateKey == "" {
		return nil
	}
	key, err := webpush.ParseKey(string(c.PrivateKey))
	d.vapid.Store(key)
	return err
}

// vapidKey makes the key on first use. Of nodes that do so at once, one wins.
func (d *Dispatcher) vapidKey(ctx context.Context) (*webpush.Key, error) {
	if key := d.vapid.Load(); key != nil {
		return key, nil
	}
	fresh, err := webpush.GenerateKey()
	if err != nil {
		return nil, err
	}
	var kept *sealedKey
	err = d.Records.Change(ctx, store.Tenant, func(c *records.Change) (err error) {
		if kept, err = vapid.Get(c); err == nil && kept.Sealed == nil {
			kept.Sealed = d.Master.Seal(vapid.String(), []byte(fresh))
			vapid.Put(c, kept, time.Time{})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	private, err := d.Master.Open(vapid.String(), kept.Sealed)
	if err != nil {
		return nil, err
	}
	key, err := webpush.ParseKey(string(private))
	d.vapid.Store(key)
	return key, err
}

// WebPushKey returns the applicationServerKey with which a browser subscribes,
// or "" if Web Push is not set up.
func (d *Dispatcher) WebPushKey(ctx context.Context) (string, error) {
	if d.webPush == nil {
		return "", nil
	}
	key, err := d.vapidKey(ctx)
	if err != nil {
		return "", err
	}
	return key.Public, nil
}

// Subscribe checks and keeps the subscription of a person who has signed in.
func (d *Dispatcher) Subscribe(ctx context.Context, user string, s person.Subscription) error {
	if d.webPush == nil {
		return refusal.New(refusal.InvalidRequest, "this server does not send browser notifications; ask your administrator to set up Web Push")
	}
	if err := d.webPush.Check(s.Endpoint, s.P256DH, s.Auth); err != nil {
		return refusal.New(refusal.InvalidRequest, "%v", err)
	}
	body := event.Body{Actor: "user", Details: map[string]string{"device": s.Device}}
	return d.editProfile(ctx, user, Subscribed, body, func(p *person.Profile) bool {
		if slices.Contains(p.Subscriptions, s) {
			return false
		}
		remove(&p.Subscriptions, func(old person.Subscription) bool { return old.Endpoint == s.Endpoint })
		p.Subscriptions = append(p.Subscriptions[max(len(p.Subscriptions)+1-maxSubscriptions, 0):], s)
		return true
	})
}

// Unsubscribe forgets a subscription, if the person has it.
func (d *Dispatcher) Unsubscribe(ctx context.Context, user, endpoint string) error {
	return d.editProfile(ctx, user, Unsubscribed, event.Body{Actor: "user"}, func(p *person.Profile) bool {
		return remove(&p.Subscriptions, func(s person.Subscription) bool { return s.Endpoint == endpoint })
	})
}
