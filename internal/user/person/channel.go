package person

import "strings"

// ChannelName reads a channel's name as people type it, such as "Web Push" or "E-mail".
func ChannelName(typed string) string {
	name := strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), "-", "_"), " ", "_")
	switch name {
	case "e_mail":
		return "email"
	case "webpush":
		return "web_push"
	}
	return name
}
