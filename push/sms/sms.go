// Package sms sends text messages through Twilio, and reads Twilio's reports on
// them. An address is a number in E.164. It takes no reply: a text can be
// forged, so only its link leads to a decision.
package sms

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"
	"github.com/twilio/twilio-go/client"
	api "github.com/twilio/twilio-go/rest/api/v2010"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/exchange"
)

// maxValidity is the longest that Twilio keeps a message in its queue.
const maxValidity = 10 * time.Hour

// Config is a Twilio account and how to use it.
type Config struct {
	AccountSID, AuthToken string
	// From is a number, a sender name, or the SID of a Messaging Service.
	From string
	// ShowTitle adds the card's title, which may hold arguments.
	ShowTitle bool
	// Countries, if set, are the only ones sent to, as upper-case ISO 3166 codes.
	Countries []string
	// BaseURL, if set, replaces Twilio's scheme and host.
	BaseURL string
}

// Channel is a [push.Channel].
type Channel struct {
	config Config
	vendor exchange.Vendor
}

// New returns the channel. It fails only for an unknown country.
func New(config Config) (*Channel, error) {
	for _, country := range config.Countries {
		if phonenumbers.GetCountryCodeForRegion(country) == 0 {
			return nil, fmt.Errorf("%q is not a country; write two-letter codes such as US, GB or DE", country)
		}
	}
	return &Channel{config, exchange.Vendor{Name: "Twilio", BaseURL: config.BaseURL, Transport: exchange.NewTransport()}}, nil
}

// Send returns the message's SID once Twilio has queued it.
func (c *Channel) Send(ctx context.Context, m *push.Message) (string, error) {
	if !c.allowed(m.To) {
		return "", &push.Failure{Cause: push.Refused, Reason: "the number is not in an allowed country", Fix: "add its country to channels.sms.countries"}
	}
	try := c.vendor.Begin(ctx)
	defer try.End()
	twilio := &client.Client{Credentials: client.NewCredentials(c.config.AccountSID, c.config.AuthToken), HTTPClient: try.Client()}
	twilio.SetAccountSid(c.config.AccountSID)
	sent, err := api.NewApiServiceWithClient(twilio).CreateMessage(c.params(m))
	if refused, ok := errors.AsType[*client.TwilioRestError](err); ok && refused.Code != 0 {
		return "", explain(try, refused)
	}
	if err != nil || sent.Sid == nil || try.Status/100 != 2 {
		return "", try.Failure()
	}
	return *sent.Sid, nil
}

// allowed goes by the whole number, since some twenty countries share +1.
func (c *Channel) allowed(to string) bool {
	if len(c.config.Countries) == 0 {
		return true
	}
	number, err := phonenumbers.Parse(to, "")
	return err == nil && slices.Contains(c.config.Countries, phonenumbers.GetRegionCodeForNumber(number))
}

func (c *Channel) params(m *push.Message) *api.CreateMessageParams {
	params := new(api.CreateMessageParams).SetTo(m.To).SetBody(compose(m, c.config.ShowTitle)).
		SetValidityPeriod(int(min(m.TTL(), maxValidity).Seconds()))
	const sidLength = 34
	if from := c.config.From; strings.HasPrefix(from, "MG") && len(from) == sidLength {
		params.SetMessagingServiceSid(from)
	} else {
		params.SetFrom(from)
	}
	if m.StatusURL != "" {
		params.SetStatusCallback(m.StatusURL)
	}
	return params
}
