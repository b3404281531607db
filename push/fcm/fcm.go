// Package fcm sends to an Android or iOS app through Firebase Cloud Messaging.
// An address is a registration token. It uses only the credentials that it is
// given, and never looks for others. This package's API is not promised.
package fcm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	// Google's client for FCM alone. The Firebase Admin SDK can only be opened
	// together with Firestore and Cloud Storage, which every command would load.
	sdk "google.golang.org/api/fcm/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/exchange"
)

// quotaWait is the least that Google asks senders to wait after a 429.
const quotaWait = time.Minute

type channel struct {
	account *account
	vendor  exchange.Vendor
}

// New returns the channel for a service account's key file. baseURL, if set,
// replaces FCM's scheme and host; tokens come from the key's own token_uri.
func New(credentials []byte, baseURL string) (push.Channel, error) {
	transport := exchange.NewTransport()
	account, err := readAccount(credentials, transport)
	if err != nil {
		return nil, err
	}
	return &channel{account, exchange.Vendor{Name: "FCM", BaseURL: baseURL, Transport: transport}}, nil
}

// Takes implements [push.Filter]: the app can withdraw a prompt.
func (*channel) Takes(push.Kind) bool { return true }

func (c *channel) Send(ctx context.Context, m *push.Message) (string, error) {
	token, fresh, err := c.account.tokens.Get(ctx)
	if err != nil {
		return "", err
	}
	try := c.vendor.Begin(ctx)
	defer try.End()
	try.Authorization = "Bearer " + token.AccessToken
	api, err := sdk.NewService(try.Context, option.WithHTTPClient(try.Client()))
	if err != nil {
		return "", try.Failure()
	}
	sent, err := api.Projects.Messages.Send("projects/"+c.account.project, &sdk.SendMessageRequest{Message: compose(m)}).Context(try.Context).Do()
	if err == nil && sent != nil && sent.Name != "" {
		return sent.Name, nil
	}
	code, detail := errorCode(err)
	failure := explain(try, code, detail)
	if try.Status == http.StatusTooManyRequests && failure.RetryAfter == 0 {
		failure.RetryAfter = quotaWait
	}
	if try.Status == http.StatusUnauthorized && code == "" {
		c.account.tokens.Refused(token, fresh, failure)
	}
	return "", failure
}

// errorCode returns FCM's own code from an error answer, if it has one, and the answer's text.
func errorCode(err error) (code, detail string) {
	refused, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return "", ""
	}
	var body struct {
		Error struct {
			Details []struct {
				Code string `json:"errorCode"`
			} `json:"details"`
		} `json:"error"`
	}
	_ = json.Unmarshal([]byte(refused.Body), &body) // A proxy's answer is no JSON, and has no code.
	for _, d := range body.Error.Details {
		code = cmp.Or(code, d.Code)
	}
	return code, cmp.Or(refused.Message, refused.Body)
}

func explain(try *exchange.Try, code, detail string) *push.Failure {
	known := func(cause push.Cause, meaning, fix string) *push.Failure {
		return try.Explain(code, exchange.Known{Cause: cause, Meaning: meaning, Fix: fix}, detail)
	}
	switch code {
	case "UNREGISTERED":
		return known(push.DeadAddress, "the app was removed, or its token has changed", "have the person open the app, so that it registers a new token")
	case "SENDER_ID_MISMATCH":
		// The wrong project's key gives this for every token, so the token is kept.
		return known(push.Misconfigured, "the token belongs to another Firebase project", "use a key of the project that the app is built with")
	case "THIRD_PARTY_AUTH_ERROR":
		return known(push.Misconfigured, "Apple refused the project's APNs key", "upload a valid APNs key in the Firebase project's Cloud Messaging settings")
	case "INVALID_ARGUMENT":
		// This may be about the payload, so the token is kept.
		return known(push.Refused, "the token or the message is malformed", "check that the user's FCM token is complete")
	case "QUOTA_EXCEEDED":
		return known(push.Temporary, "too many messages for the project or the device", "send fewer prompts, or ask Google for a higher quota")
	}
	failure := try.Failure()
	if failure.Detail = detail; failure.Cause == push.Misconfigured && detail != "" {
		failure.Fix = "enable the Firebase Cloud Messaging API for the key's project, and let its service account send messages"
	}
	return failure
}
