package dispatch

import (
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/push/slack"
)

// Guide is the way from an empty vendor account to a channel that works.
type Guide struct {
	Title string
	Steps []string
	// Config is the lines to add, in YAML.
	Config string
	// Address says what a user needs in order to be reached.
	Address string
	// Callback is the URL that the vendor must be able to post to, if there is one.
	Callback string
	// Manifest is Slack's app manifest.
	Manifest string
}

// Guides returns the guide of each channel by its name. It needs only the issuer.
func Guides(cfg *config.Config) map[string]Guide {
	guides := map[string]Guide{
		config.ChannelFCM: {
			Title: "Push to your own app (FCM)",
			Steps: []string{
				"Create a Firebase project, and add your Android or iOS app to it. For iOS, upload an APNs key under Cloud Messaging.",
				"Under Project settings, Service accounts, generate a private key. Save it beside the config as fcm.json.",
			},
			Config:  "channels:\n  fcm:\n    credentials_file: fcm.json\n",
			Address: "give the user fcm_tokens, or have them enrol the app",
		},
		config.ChannelWebPush: {
			Title:   "Browser notifications (Web Push)",
			Steps:   []string{"Serve the issuer over https. No vendor account is needed, and the key is generated."},
			Config:  "channels:\n  web_push:\n    contact: admin@example.com\n",
			Address: "have the person turn notifications on in their inbox",
		},
		config.ChannelSlack: {
			Title: "Slack",
			Steps: []string{
				"At api.slack.com/apps, create an app from the manifest, and install it in your workspace.",
				"Copy the bot token from OAuth & Permissions, and the signing secret from Basic Information.",
			},
			Config:   "channels:\n  slack:\n    bot_token: ${SLACK_BOT_TOKEN}\n    signing_secret: ${SLACK_SIGNING_SECRET}\n",
			Address:  "set the user's slack to their member id, or their email to the one that they use in Slack",
			Callback: cfg.URL(pressRoute), Manifest: slack.Manifest(cfg.URL(pressRoute)),
		},
		config.ChannelSMS: {
			Title: "Text messages (Twilio)",
			Steps: []string{
				"Create a Twilio account, and get a number that can send texts. Register it if your country's carriers ask for that.",
				"Copy the account SID and the auth token from the console. Each text names the callback, so there is nothing to enter for it.",
			},
			Config:   "channels:\n  sms:\n    account_sid: ${TWILIO_ACCOUNT_SID}\n    auth_token: ${TWILIO_AUTH_TOKEN}\n    from: \"+12025550100\"\n",
			Address:  "give the user a phone number",
			Callback: cfg.URL(statusRoute),
		},
		config.ChannelEmail: {
			Title: "E-mail (SMTP)",
			Steps: []string{
				"Create an SMTP account at your mail provider, and let it send from the address below.",
				"Invite people to enrol a passkey: by default, an e-mailed link cannot approve without one.",
			},
			Config:  "channels:\n  email:\n    host: smtp.example.com\n    username: approvals\n    password: ${SMTP_PASSWORD}\n    from: Approvals <approvals@example.com>\n",
			Address: "give the user an e-mail address",
		},
		config.ChannelWebhook: {
			Title: "Your own receiver (webhook)",
			Steps: []string{
				"Make a secret: whsec_ and then the output of `openssl rand -base64 32`.",
				"Run a receiver that checks Standard Webhooks signatures, answers 2xx, and gets data.url to the person and to nobody else.",
			},
			Config: "channels:\n  webhook:\n    url: https://notify.example.com/argseal\n    secret: ${WEBHOOK_SECRET}\n",
		},
	}
	for name, guide := range guides {
		if guide.Callback != "" && cfg.OnLoopback() {
			guide.Steps = append(guide.Steps, "Give the server a public issuer. Messages are sent without one, but the vendor cannot call back to loopback.")
			guides[name] = guide
		}
	}
	return guides
}
