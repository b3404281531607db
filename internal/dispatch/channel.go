package dispatch

import (
	"slices"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/outbound"
	"github.com/argseal/argseal/internal/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/webhook"
)

// channel is one that is set up.
type channel struct {
	*config.Channel
	name   string
	sender push.Channel
	// mutes lists the kinds of message that it is not sent.
	mutes []push.Kind
}

func (d *Dispatcher) build(_ *outbound.Client, faults *config.Faults) {
	if c := d.config.Channels.Webhook; c != nil {
		sender, err := webhook.New(c.URL, string(c.Secret))
		if err != nil {
			faults.Add(d.config.Pos.At("channels", config.ChannelWebhook, "secret"), "%v", err)
		}
		d.add(config.ChannelWebhook, sender).mutes = slices.DeleteFunc([]push.Kind{push.Closed, push.Notice}, func(kind push.Kind) bool {
			return slices.Contains(c.Events, kind)
		})
	}
}

func (d *Dispatcher) add(name string, sender push.Channel) *channel {
	d.channels[name] = &channel{Channel: d.config.Channels.Common(name), name: name, sender: sender}
	return d.channels[name]
}

// closes reports whether a channel can take a prompt back.
func closes(name string) bool {
	return name == config.ChannelFCM || name == config.ChannelSlack || name == config.ChannelWebhook
}

func (c *channel) carries(kind push.Kind) bool {
	return (kind != push.Closed || closes(c.name)) && !slices.Contains(c.mutes, kind)
}

// addresses returns where the channel can reach a person, less the dead ones.
func (c *channel) addresses(user *person.User, profile *person.Profile) []string {
	return []string{user.ID}
}
