package person

import "strings"

// The names of the channels, in config, events and pages.
const (
	ChannelFCM     = "fcm"
	ChannelWebPush = "web_push"
	ChannelSlack   = "slack"
	ChannelSMS     = "sms"
	ChannelEmail   = "email"
	ChannelWebhook = "webhook"
)

// ChannelNames lists every channel, set up or not.
func ChannelNames() []string {
	return []string{ChannelFCM, ChannelWebPush, ChannelSlack, ChannelSMS, ChannelEmail, ChannelWebhook}
}

// ChannelName reads a channel's name as people type it, such as "Web Push" or "E-mail".
func ChannelName(typed string) string {
	name := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "-", "_"), " ", "_")
	switch name {
	case "e_mail":
		return ChannelEmail
	case "webpush":
		return ChannelWebPush
	}
	return name
}
