package dispatch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/httpx/outbound"
	"github.com/argseal/argseal/internal/text/textfile"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/email"
	"github.com/argseal/argseal/push/fcm"
	"github.com/argseal/argseal/push/slack"
	"github.com/argseal/argseal/push/sms"
	"github.com/argseal/argseal/push/webhook"
	"github.com/argseal/argseal/push/webpush"
)

// channel is one that is set up.
type channel struct {
	*config.Channel
	name   string
	sender push.Channel
	// kinds, if set, are the only ones that it is sent.
	kinds []push.Kind
}

func (d *Dispatcher) build(guarded *outbound.Client, faults *config.Faults) {
	all := &d.config.Channels
	fault := func(name, key string, err error) {
		if err != nil {
			faults.Add(d.config.Pos.At("channels", name, key), "%v", err)
		}
	}
	if c := all.FCM; c != nil {
		sender, err := newFCM(c)
		fault(config.ChannelFCM, "credentials_file", err)
		d.add(config.ChannelFCM, sender)
	}
	if c := all.WebPush; c != nil {
		fault(config.ChannelWebPush, "private_key", d.useConfiguredKey(c))
		d.webPush = webpush.New(webpush.Config{Contact: c.Contact, Hosts: c.Hosts, Key: d.vapidKey, Transport: guarded.Transport})
		d.add(config.ChannelWebPush, d.webPush)
	}
	if c := all.Slack; c != nil {
		d.slack = slack.New(slack.Config{
			BotToken: string(c.BotToken), SigningSecret: string(c.SigningSecret), TeamID: c.TeamID, Buttons: c.Buttons, BaseURL: c.BaseURL,
		})
		d.add(config.ChannelSlack, d.slack)
	}
	if c := all.SMS; c != nil {
		var err error
		d.sms, err = sms.New(sms.Config{
			AccountSID: c.AccountSID, AuthToken: string(c.AuthToken), From: c.From, ShowTitle: c.ShowTitle, Countries: c.Countries, BaseURL: c.BaseURL,
		})
		fault(config.ChannelSMS, "countries", err)
		d.add(config.ChannelSMS, d.capped(d.sms, c.DailyCap))
	}
	if c := all.Email; c != nil {
		d.add(config.ChannelEmail, email.New(email.Config{
			Host: c.Host, Port: c.Port, Security: email.Security(c.Security), Username: c.Username, Password: string(c.Password), From: c.From,
		}))
	}
	if c := all.Webhook; c != nil {
		sender, err := webhook.New(c.URL, string(c.Secret))
		fault(config.ChannelWebhook, "secret", err)
		d.add(config.ChannelWebhook, sender).kinds = c.Events
	}
}

func newFCM(c *config.FCM) (push.Channel, error) {
	const maxKeyFile = 64 << 10
	credentials, err := textfile.ReadFile(string(c.CredentialsFile), maxKeyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot be read (%w); check the path, which starts at this file's folder", err)
	}
	return fcm.New(credentials, c.BaseURL)
}

func (d *Dispatcher) add(name string, sender push.Channel) *channel {
	d.channels[name] = &channel{Channel: d.config.Channels.Common(name), name: name, sender: sender}
	return d.channels[name]
}

// closes reports whether a channel can take a prompt back. Web Push cannot:
// browsers make every push show a notification.
func closes(name string) bool {
	return name == config.ChannelFCM || name == config.ChannelSlack || name == config.ChannelWebhook
}

func (c *channel) carries(kind push.Kind) bool {
	return (kind != push.Closed || closes(c.name)) && (c.kinds == nil || slices.Contains(c.kinds, kind))
}

// buries reports whether a profile's dead addresses concern the channel. A
// mailbox that bounces may still name a Slack member, or be a user's id.
func (c *channel) buries() bool {
	return c.name != config.ChannelSlack && c.name != config.ChannelWebhook
}

// addresses returns where the channel can reach a person, less the dead ones.
func (c *channel) addresses(user *person.User, profile *person.Profile) []string {
	all := c.allAddresses(user, profile)
	if !c.buries() {
		return all
	}
	return slices.DeleteFunc(all, func(address string) bool { return slices.Contains(profile.Unreachable, address) })
}

func (c *channel) allAddresses(user *person.User, profile *person.Profile) []string {
	var all []string
	add := func(address string) {
		if address != "" && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	switch c.name {
	case config.ChannelFCM:
		for _, token := range user.FCMTokens {
			add(token)
		}
		for _, device := range profile.Devices {
			add(device.FCMToken)
		}
	case config.ChannelWebPush:
		for _, subscription := range profile.Subscriptions {
			add(subscriptionAddress(subscription))
		}
	case config.ChannelSlack:
		add(slackAddress(user))
	case config.ChannelSMS:
		add(user.Phone)
	case config.ChannelEmail:
		add(user.Email)
	case config.ChannelWebhook:
		add(user.ID)
	}
	return all
}

func slackAddress(user *person.User) string { return cmp.Or(user.Slack, user.Email) }
