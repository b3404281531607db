package slack

import (
	"cmp"
	"strconv"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
)

// Driver describes the channel.
func Driver() driver.Driver {
	return driver.Driver{
		Name: "slack", Doc: "Direct messages from a Slack app.",
		Section: func() driver.Section {
			c := &Config{Channel: config.DefaultChannel(), Buttons: true}
			// Agents often read their user's Slack, so nothing in the history approves.
			c.LinkApproves = false
			return c
		},
		Guide:     guide,
		Addresses: func(user *person.User, _ *person.Profile) []string { return []string{cmp.Or(user.Slack, user.Email)} },
	}
}

// Config is the channel's section: a Slack app with a bot user.
type Config struct {
	config.Channel `yaml:",inline"`
	BotToken       config.Secret `yaml:"bot_token" doc:"The app's bot token, which starts with xoxb-."`
	SigningSecret  config.Secret `yaml:"signing_secret" doc:"The secret with which Slack signs button presses."`
	TeamID         string        `yaml:"team_id" doc:"The workspace, or Enterprise Grid organisation, whose button presses count. By default, that of the bot token."`
	Buttons        bool          `yaml:"buttons" doc:"Let a press of a button approve tier tap, in the message or by a link that only the presser sees. On by default."`
	BaseURL        string        `yaml:"base_url" doc:"Replaces the vendor's scheme and host."`
}

// Open implements [driver.Section].
func (c *Config) Open(host *driver.Host, at config.Pos, f *config.Faults) push.Channel {
	f.Require(at.At("bot_token"), string(c.BotToken))
	f.Require(at.At("signing_secret"), string(c.SigningSecret))
	driver.CheckBaseURL(f, at, &c.BaseURL)
	channel := New(*c)
	channel.host = host
	return channel
}

// Settings implements [driver.Section].
func (c *Config) Settings() []driver.Setting {
	return []driver.Setting{{Key: "team_id", Value: c.TeamID}, {Key: "buttons", Value: strconv.FormatBool(c.Buttons)}, driver.Origin("base_url", c.BaseURL)}
}

func guide(cfg *config.Config) driver.Guide {
	return driver.Guide{
		Title: "Slack",
		Steps: []string{
			"At api.slack.com/apps, create an app from the manifest, and install it in your workspace.",
			"Copy the bot token from OAuth & Permissions, and the signing secret from Basic Information.",
		},
		Config:   "channels:\n  slack:\n    bot_token: ${SLACK_BOT_TOKEN}\n    signing_secret: ${SLACK_SIGNING_SECRET}\n",
		Address:  "set the user's slack to their member id, or their email to the one that they use in Slack",
		Callback: cfg.URL(pressRoute), Manifest: Manifest(cfg.URL(pressRoute)),
	}
}
