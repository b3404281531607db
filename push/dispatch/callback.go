package dispatch

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/push/slack"
	"github.com/argseal/argseal/push/sms"
)

// The routes that vendors post to.
const (
	pressRoute  = "/channels/slack/interactions"
	statusRoute = "/channels/sms/status"
)

const (
	// pressWithin keeps the answer inside the three seconds that Slack allows.
	pressWithin = 2500 * time.Millisecond
	// pressesFor outlasts the five minutes, either way, in which a signature is good.
	pressesFor = 11 * time.Minute
)

// Mount adds the callbacks of the channels that are set up.
func (d *Dispatcher) Mount(mux *http.ServeMux) {
	if d.slack != nil {
		mux.Handle("POST "+pressRoute, httpx.Handler(d.pressed).Serve(d.Log))
	}
	if d.sms != nil {
		mux.Handle("POST "+statusRoute, httpx.Handler(d.reported).Serve(d.Log))
	}
}

// pressed takes a press of a Slack button. Slack shows any answer but 200 to
// the person as a failure.
func (d *Dispatcher) pressed(_ http.ResponseWriter, r *http.Request) error {
	body, err := httpx.Body(r)
	if err != nil {
		return err
	}
	press, err := d.slack.ReadPress(r.Header, body)
	if err != nil {
		return d.unsigned(config.ChannelSlack, err, "check channels.slack.signing_secret and this machine's clock")
	}
	if press == nil {
		return nil
	}
	ctx, stop := context.WithTimeout(r.Context(), pressWithin)
	defer stop()
	if err := d.vouch(ctx, press); err != nil {
		return err
	}
	if first, err := d.Records.Once(ctx, "slack press "+press.ID, pressesFor); !first {
		return err
	}
	answer := &approval.Answer{Decision: approval.Deny, Card: press.Digest, Via: config.ChannelSlack, Button: true}
	if press.Approves {
		answer.Decision = approval.Approve
	}
	if _, err = d.Service.Decide(ctx, press.Approval, answer); refusal.Is(err, refusal.NotPending) {
		// The message is being rewritten to say so.
		return nil
	}
	return err
}

// vouch refuses a press unless the approver made it, on a button that they were sent.
func (d *Dispatcher) vouch(ctx context.Context, press *slack.Press) error {
	a, now, err := d.Service.Get(ctx, press.Approval)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(a.Deliveries, func(delivery approval.Delivery) bool { return delivery.Channel == config.ChannelSlack })
	if i < 0 || !d.slack.OffersButtons(d.promptMessage(&prompting{a, i, now})) {
		return refusal.New(refusal.Forbidden, "this request cannot be answered in Slack; open its link")
	}
	user, err := d.Users.ByID(ctx, a.Request.User)
	if err != nil {
		return err
	}
	theirs, err := d.slack.PressedBy(ctx, press, slackAddress(user))
	if err != nil {
		d.learn(ctx, d.channels[config.ChannelSlack], user.ID, outcomes{{failure: failureOf(err)}})
	} else if !theirs {
		return refusal.New(refusal.Forbidden, "only the person who is being asked can answer, from their own workspace")
	}
	return err
}

// unsigned refuses a callback. Anybody can send one, so it is only logged, and seldom.
func (d *Dispatcher) unsigned(name string, err error, fix string) error {
	if d.journal.first(name + " unsigned") {
		d.Log.Warn("refused a callback", "channel", name, "reason", err, "fix", "if it was the vendor's, "+fix)
	}
	return refusal.New(refusal.Forbidden, "%v", err)
}

// statusURL names one try of one prompt. Twilio's signature covers the URL, so
// a report cannot be moved to another.
func (d *Dispatcher) statusURL(p *prompting) string {
	if d.config.OnLoopback() && d.config.Channels.SMS.BaseURL == "" {
		// Twilio refuses a message whose callback it could never reach.
		return ""
	}
	query := url.Values{"approval": {p.ID}, "delivery": {strconv.Itoa(p.index)}, "try": {strconv.Itoa(p.delivery().Attempts + 1)}}
	return d.config.URL(statusRoute) + "?" + query.Encode()
}

// reported takes Twilio's report on a text.
func (d *Dispatcher) reported(w http.ResponseWriter, r *http.Request) error {
	body, err := httpx.Body(r)
	if err != nil {
		return err
	}
	report, err := d.sms.ReadReport(d.config.URL(statusRoute)+"?"+r.URL.RawQuery, r.Header, body)
	if err != nil {
		return d.unsigned(config.ChannelSMS, err, "check that channels.sms.auth_token is the account's primary one, and that issuer is the public URL")
	}
	if report.Delivered || report.Failure != nil {
		if err := d.recordFate(r.Context(), r.URL.Query(), report); err != nil {
			return err
		}
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (d *Dispatcher) recordFate(ctx context.Context, query url.Values, report *sms.Report) error {
	p, err := d.load(ctx, query.Get("approval"), query.Get("delivery"))
	if p == nil || p.delivery().Channel != config.ChannelSMS || p.delivery().Ref != "" && p.delivery().Ref != report.Ref {
		return err
	}
	fate := service.Fate{Delivery: p.index}
	fate.Try, _ = strconv.Atoi(query.Get("try"))
	if report.Failure != nil {
		fate.Reason = report.Failure.Reason
	}
	counted, err := d.Service.RecordFate(ctx, p.ID, fate)
	if counted && report.Failure != nil {
		d.learn(ctx, d.channels[config.ChannelSMS], p.Request.User, outcomes{{to: report.To, failure: report.Failure}})
	}
	return err
}
