package config

import (
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
)

// The names of the channels.
const (
	ChannelFCM     = person.ChannelFCM
	ChannelWebPush = person.ChannelWebPush
	ChannelSlack   = person.ChannelSlack
	ChannelSMS     = person.ChannelSMS
	ChannelEmail   = person.ChannelEmail
	ChannelWebhook = person.ChannelWebhook
)

// ChannelNames lists every channel, set up or not.
func ChannelNames() []string { return person.ChannelNames() }

// ChannelName reads a channel's name as people type it.
func ChannelName(typed string) string { return person.ChannelName(typed) }

// Channels holds each channel that is set up.
type Channels struct {
	FCM     *FCM     `yaml:"fcm" doc:"Push to your own Android or iOS app, by Firebase Cloud Messaging."`
	WebPush *WebPush `yaml:"web_push" doc:"Push to browsers that subscribe in the inbox."`
	Slack   *Slack   `yaml:"slack" doc:"Direct messages from a Slack app."`
	SMS     *SMS     `yaml:"sms" doc:"Text messages, by Twilio."`
	Email   *Email   `yaml:"email" doc:"E-mail, by SMTP."`
	Webhook *Webhook `yaml:"webhook" doc:"Signed posts to your own URL. It reaches every user."`
}

// Channel holds the keys that every channel has.
type Channel struct {
	LinkApproves bool          `yaml:"link_approves" doc:"Whether this channel's link may approve tier tap by itself. If not, it leads to the passkey. Off by default for e-mail only."`
	Concurrency  int           `yaml:"concurrency" doc:"How many prompts one node sends at once."`
	Timeout      time.Duration `yaml:"timeout" doc:"How long one try may take."`
}

func (c *Channel) defaults() { c.LinkApproves, c.Concurrency, c.Timeout = true, 128, 10*time.Second }

// FCM is Firebase Cloud Messaging.
type FCM struct {
	Channel         `yaml:",inline"`
	CredentialsFile Path   `yaml:"credentials_file" doc:"The service account's key, as Firebase gives it."`
	BaseURL         string `yaml:"base_url" doc:"Replaces the vendor's scheme and host."`
}

// WebPush is push to browsers.
type WebPush struct {
	Channel    `yaml:",inline"`
	Contact    string   `yaml:"contact" doc:"An e-mail address at which push services can reach the operator."`
	PrivateKey Secret   `yaml:"private_key" doc:"A VAPID private key in base64url. By default one is generated and kept sealed in the store."`
	Hosts      []string `yaml:"hosts" doc:"Push services to accept besides the known ones: host names, or *.example.com."`
}

// Slack is a Slack app with a bot user.
type Slack struct {
	Channel       `yaml:",inline"`
	BotToken      Secret `yaml:"bot_token" doc:"The app's bot token, which starts with xoxb-."`
	SigningSecret Secret `yaml:"signing_secret" doc:"The secret with which Slack signs button presses."`
	TeamID        string `yaml:"team_id" doc:"The workspace whose button presses count. By default, that of the bot token."`
	Buttons       bool   `yaml:"buttons" doc:"Offer Approve and Deny in the message where a bare tap is enough. On by default."`
	BaseURL       string `yaml:"base_url" doc:"Replaces the vendor's scheme and host."`
}

func (s *Slack) defaults() {
	s.Channel.defaults()
	s.Buttons = true
}

// SMS is Twilio's messaging.
type SMS struct {
	Channel    `yaml:",inline"`
	AccountSID string   `yaml:"account_sid" doc:"The Twilio account, which starts with AC."`
	AuthToken  Secret   `yaml:"auth_token" doc:"The account's auth token."`
	From       string   `yaml:"from" doc:"The sender: a number, a sender name, or the SID of a Messaging Service."`
	ShowTitle  bool     `yaml:"show_title" doc:"Put the card's title, which may hold arguments, in the text."`
	Countries  []string `yaml:"countries" doc:"Send only to numbers of these countries, such as US and GB."`
	DailyCap   int      `yaml:"daily_cap" doc:"The most messages in one UTC day, from all nodes together. 0 is no cap."`
	BaseURL    string   `yaml:"base_url" doc:"Replaces the vendor's scheme and host."`
}

// Email is an SMTP relay.
type Email struct {
	Channel  `yaml:",inline"`
	Host     string `yaml:"host" doc:"The relay's host name."`
	Port     int    `yaml:"port" doc:"The relay's port: by default 587, or 465 with security: tls."`
	Security string `yaml:"security" doc:"starttls (the default), tls, or none, which is accepted only on loopback."`
	Username string `yaml:"username" doc:"The account at the relay, if it needs one."`
	Password Secret `yaml:"password" doc:"The account's password."`
	From     string `yaml:"from" doc:"The sender, such as Approvals <approvals@example.com>."`
}

func (e *Email) defaults() {
	e.Channel.defaults()
	// Agents often read their user's mail, and relays allow few connections.
	e.LinkApproves, e.Concurrency, e.Security = false, 8, "starttls"
}

// Webhook is the operator's own receiver.
type Webhook struct {
	Channel `yaml:",inline"`
	URL     string      `yaml:"url" doc:"Where to post."`
	Secret  Secret      `yaml:"secret" doc:"The signing secret: whsec_ and a key in base64."`
	Events  []push.Kind `yaml:"events" doc:"Which of approval.requested, approval.closed and user.notice to post. All by default."`
}

func (w *Webhook) defaults() {
	w.Channel.defaults()
	w.Events = webhookEvents()
}

func webhookEvents() []push.Kind { return []push.Kind{push.Prompt, push.Closed, push.Notice} }

// Common returns the shared keys of a channel, or nil if it is not set up.
func (c *Channels) Common(name string) *Channel {
	switch {
	case name == ChannelFCM && c.FCM != nil:
		return &c.FCM.Channel
	case name == ChannelWebPush && c.WebPush != nil:
		return &c.WebPush.Channel
	case name == ChannelSlack && c.Slack != nil:
		return &c.Slack.Channel
	case name == ChannelSMS && c.SMS != nil:
		return &c.SMS.Channel
	case name == ChannelEmail && c.Email != nil:
		return &c.Email.Channel
	case name == ChannelWebhook && c.Webhook != nil:
		return &c.Webhook.Channel
	}
	return nil
}

func (c *Channels) check(f *Faults, at Pos) {
	for _, key := range at.Keys() {
		if common := c.Common(foldKey(key)); common != nil {
			Between(f, at.At(foldKey(key), "concurrency"), common.Concurrency, 1, 1024)
			Between(f, at.At(foldKey(key), "timeout"), common.Timeout, 100*time.Millisecond, time.Minute)
		} else if slices.Contains(ChannelNames(), foldKey(key)) {
			f.Add(at.At(foldKey(key)), "has no keys; indent them below it, or remove it")
		}
	}
	if c.FCM != nil {
		f.Require(at.At(ChannelFCM, "credentials_file"), string(c.FCM.CredentialsFile))
		checkBaseURL(f, at.At(ChannelFCM), &c.FCM.BaseURL)
	}
	if c.WebPush != nil {
		c.WebPush.check(f, at.At(ChannelWebPush))
	}
	if c.Slack != nil {
		f.Require(at.At(ChannelSlack, "bot_token"), string(c.Slack.BotToken))
		f.Require(at.At(ChannelSlack, "signing_secret"), string(c.Slack.SigningSecret))
		checkBaseURL(f, at.At(ChannelSlack), &c.Slack.BaseURL)
	}
	if c.SMS != nil {
		c.SMS.check(f, at.At(ChannelSMS))
	}
	if c.Email != nil {
		c.Email.check(f, at.At(ChannelEmail))
	}
	if c.Webhook != nil {
		c.Webhook.check(f, at.At(ChannelWebhook))
	}
}

func checkBaseURL(f *Faults, channel Pos, base *string) {
	if *base = strings.TrimRight(*base, "/"); *base != "" {
		f.URL(channel.At("base_url"), *base)
	}
}

func checkMailbox(f *Faults, at Pos, text string) (address string) {
	f.Require(at, text)
	mailbox, err := mail.ParseAddress(text)
	if err != nil {
		f.Add(at, "is not an e-mail address; write it like approvals@example.com")
		return ""
	}
	return mailbox.Address
}

func (w *WebPush) check(f *Faults, at Pos) {
	w.Contact = checkMailbox(f, at.At("contact"), strings.TrimPrefix(w.Contact, "mailto:"))
	for i, host := range w.Hosts {
		w.Hosts[i] = strings.ToLower(host)
		if !hostName.MatchString(strings.TrimPrefix(w.Hosts[i], "*.")) && !IsLoopback(host) {
			f.Add(at.At("hosts").Index(i), "is not a host name; write it like push.example.com or *.example.com, with no scheme or port")
		}
	}
}

var alphanumeric = regexp.MustCompile(`^[A-Za-z0-9]*$`)

func (s *SMS) check(f *Faults, at Pos) {
	for key, value := range map[string]string{"account_sid": s.AccountSID, "auth_token": string(s.AuthToken)} {
		f.Require(at.At(key), value)
		if !alphanumeric.MatchString(value) {
			f.Add(at.At(key), "may hold only letters and digits; copy it again from the Twilio console")
		}
	}
	f.Require(at.At("from"), s.From)
	Between(f, at.At("daily_cap"), s.DailyCap, 0, 100_000_000)
	checkBaseURL(f, at, &s.BaseURL)
	for i, country := range s.Countries {
		s.Countries[i] = strings.ToUpper(country)
	}
}

func (e *Email) check(f *Faults, at Pos) {
	f.Require(at.At("host"), e.Host)
	if strings.ContainsAny(e.Host, "/ ") || strings.Count(e.Host, ":") == 1 {
		f.Add(at.At("host"), "must be a host name alone; write it like smtp.example.com, and give the port under port")
	}
	checkMailbox(f, at.At("from"), e.From)
	if e.Port == 465 && !at.At("security").Set() {
		e.Security = "tls"
	}
	e.Security = OneOf(f, at.At("security"), e.Security, "starttls", "tls", "none")
	if e.Security == "none" && !IsLoopback(e.Host) {
		f.Add(at.At("security"), "would send links in the clear, which is accepted only on loopback; write starttls or tls")
	}
	if !at.At("port").Set() {
		e.Port = map[string]int{"starttls": 587, "tls": 465, "none": 25}[e.Security]
	} else {
		Between(f, at.At("port"), e.Port, 1, 65535)
	}
	if e.Username != "" || e.Password != "" {
		f.Require(at.At("username"), e.Username)
		f.Require(at.At("password"), string(e.Password))
	}
}

func (w *Webhook) check(f *Faults, at Pos) {
	f.URL(at.At("url"), w.URL)
	f.Require(at.At("secret"), string(w.Secret))
	for i, kind := range w.Events {
		w.Events[i] = OneOf(f, at.At("events").Index(i), kind, webhookEvents()...)
	}
	if !slices.Contains(w.Events, push.Prompt) {
		f.Add(at.At("events"), "leaves out %s, so the webhook would prompt nobody; add it, or remove the channel", push.Prompt)
	}
}
