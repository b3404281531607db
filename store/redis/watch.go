package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store/internal/backend"
)

func (d *db) Watch(approval string) (<-chan struct{}, func()) { return d.watchers.Watch(approval) }

// listen passes on other nodes' wake-ups. The client reconnects by itself, and
// after each new subscription anything may have been missed.
func (d *db) listen() {
	subscription := d.client.Subscribe(d.life, d.channel)
	context.AfterFunc(d.life, func() { _ = subscription.Close() })
	for received := range subscription.ChannelWithSubscriptions(goredis.WithChannelSize(1024)) {
		message, ok := received.(*goredis.Message)
		if !ok {
			d.watchers.WakeAll()
		} else if parts, err := backend.Unpack(message.Payload); err == nil && len(parts) > 1 && parts[0] != d.node {
			d.watchers.Wake(parts[1:]...)
		}
	}
}
