package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/store"
)

// Status is what an operator may see of a channel. It holds no secret.
type Status struct {
	Name  string `json:"name"`
	SetUp bool   `json:"set_up"`
	// Pause is nil unless the channel is paused.
	Pause    *Pause    `json:"paused,omitzero"`
	Settings []Setting `json:"settings,omitzero"`
	// Failures are the last week's, newest first, one of each kind.
	Failures []Failure `json:"failures,omitzero"`
	Guide    Guide     `json:"-"`
}

// Setting is a config key and its value.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Statuses describes every channel, set up or not.
func (d *Dispatcher) Statuses(ctx context.Context) ([]Status, error) {
	paused, err := pauses.Read(ctx, d.Records, store.Tenant)
	if err != nil {
		return nil, err
	}
	var all []Status
	for _, name := range config.ChannelNames() {
		status := Status{Name: name, SetUp: d.channels[name] != nil, Guide: Guides(d.config)[name]}
		if status.SetUp {
			recent, err := failures.For(name).Read(ctx, d.Records, store.Tenant)
			if err != nil {
				return nil, err
			}
			status.Pause, status.Settings, status.Failures = (*paused)[name], settingsOf(&d.config.Channels, name), *recent
		}
		all = append(all, status)
	}
	return all, nil
}

// settingsOf names each key that it shows, so that a new secret is not shown by default.
func settingsOf(all *config.Channels, name string) []Setting {
	var own []Setting
	switch name {
	case config.ChannelFCM:
		own = []Setting{{"credentials_file", string(all.FCM.CredentialsFile)}, {"base_url", origin(all.FCM.BaseURL)}}
	case config.ChannelWebPush:
		own = []Setting{{"contact", all.WebPush.Contact}, {"hosts", strings.Join(all.WebPush.Hosts, ", ")}}
	case config.ChannelSlack:
		c := all.Slack
		own = []Setting{{"team_id", c.TeamID}, {"buttons", strconv.FormatBool(c.Buttons)}, {"base_url", origin(c.BaseURL)}}
	case config.ChannelSMS:
		c := all.SMS
		own = []Setting{
			{"account_sid", c.AccountSID}, {"from", c.From}, {"show_title", strconv.FormatBool(c.ShowTitle)},
			{"countries", cmp.Or(strings.Join(c.Countries, ", "), "all")}, {"daily_cap", strconv.Itoa(c.DailyCap)}, {"base_url", origin(c.BaseURL)},
		}
	case config.ChannelEmail:
		c := all.Email
		own = []Setting{{"host", c.Host}, {"port", strconv.Itoa(c.Port)}, {"security", c.Security}, {"from", c.From}}
	case config.ChannelWebhook:
		own = []Setting{{"url", origin(all.Webhook.URL)}, {"events", strings.Trim(fmt.Sprint(all.Webhook.Events), "[]")}}
	}
	common := all.Common(name)
	return append(slices.DeleteFunc(own, func(s Setting) bool { return s.Value == "" }),
		Setting{"link_approves", strconv.FormatBool(common.LinkApproves)},
		Setting{"concurrency", strconv.Itoa(common.Concurrency)}, Setting{"timeout", common.Timeout.String()})
}

// origin leaves out a URL's path and query, where receivers often keep a secret.
func origin(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || text == "" {
		return ""
	}
	if text = parsed.Scheme + "://" + parsed.Host; parsed.RequestURI() != "/" {
		return text + "/…"
	}
	return text
}

// Route is a routing in words.
type Route struct {
	// Tool is a name or glob, or "" for the tenant's own routing.
	Tool  string `json:"tool,omitzero"`
	Words string `json:"words"`
}

// Routes returns the tenant's routing, and then each tool's.
func (d *Dispatcher) Routes() []Route {
	routes := []Route{{Words: inWords(d.routing)}}
	for _, name := range slices.Sorted(maps.Keys(d.config.Tools)) {
		if tool := d.config.Tools[name]; tool != nil && len(tool.Routing) > 0 {
			routes = append(routes, Route{name, inWords(tool.Routing)})
		}
	}
	return routes
}

func inWords(steps []config.Step) string {
	if len(steps[0].Channels) == 0 {
		return "no channel is set up, so requests show only in the inbox"
	}
	words := strings.Join(steps[0].Channels, ", ") + " at once"
	for _, step := range steps[1:] {
		words += fmt.Sprintf("; then %s after %v if the card is unseen", strings.Join(step.Channels, ", "), step.After)
	}
	return words
}

// Warnings names each channel whose link alone approves. An agent that can read
// such a channel can approve its own call.
func Warnings(cfg *config.Config) []string {
	var warnings []string
	for _, name := range config.ChannelNames() {
		if common := cfg.Channels.Common(name); common != nil && common.LinkApproves {
			warnings = append(warnings, fmt.Sprintf(
				"channels.%s: its link alone approves tier tap, so whatever can read this channel can approve; if an agent can, set link_approves: false", name))
		}
	}
	return warnings
}
