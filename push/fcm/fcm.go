// Package fcm sends to an Android or iOS app through Firebase Cloud Messaging.
// An address is a registration token. It uses only the credentials that it is
// given, and never looks for others.
package fcm

import (
	"context"
	"net/http"

	"firebase.google.com/go/v4/messaging"
	"google.golang.org/api/option"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/exchange"
)

// sdkVersion is reported to Google in a header.
const sdkVersion = "4.23.0"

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

func (c *channel) Send(ctx context.Context, m *push.Message) (string, error) {
	token, fresh, err := c.account.token(ctx)
	if err != nil {
		return "", err
	}
	try := c.vendor.Begin(ctx)
	defer try.End()
	try.Authorization = "Bearer " + token.AccessToken
	client, err := connect(try.Context, messaging.NewClient, c.account.project, try.Client())
	if err != nil {
		return "", try.Failure()
	}
	name, err := client.Send(try.Context, compose(m))
	if err == nil && name != "" {
		return name, nil
	}
	failure := explain(try, err)
	if try.Status == http.StatusUnauthorized && !messaging.IsThirdPartyAuthError(err) {
		c.account.forget(token)
		if !fresh {
			failure.Cause = push.Passing
		}
	}
	return "", failure
}

// settings is the shape of messaging.NewClient's parameter, whose type has no
// name outside the SDK. The usual way in is the SDK's root package, which would
// link Firestore and Cloud Storage into every build and start them with every
// command. If the shape changes, this fails to compile.
type settings = struct {
	Opts      []option.ClientOption
	ProjectID string
	Version   string
}

func connect[S ~settings](ctx context.Context, newClient func(context.Context, *S) (*messaging.Client, error), project string, client *http.Client) (*messaging.Client, error) {
	s := S(settings{Opts: []option.ClientOption{option.WithHTTPClient(client)}, ProjectID: project, Version: sdkVersion})
	return newClient(ctx, &s)
}

// explain needs the SDK's error as it came: its tests do not unwrap.
func explain(try *exchange.Try, err error) *push.Failure {
	known := func(code string, cause push.Cause, meaning, fix string) *push.Failure {
		return try.Explain(code, exchange.Known{Cause: cause, Meaning: meaning, Fix: fix}, err.Error())
	}
	switch {
	case messaging.IsUnregistered(err):
		return known("UNREGISTERED", push.DeadAddress, "the app was removed, or its token has changed", "have the person open the app, so that it registers a new token")
	case messaging.IsSenderIDMismatch(err):
		return known("SENDER_ID_MISMATCH", push.DeadAddress, "the token belongs to another Firebase project", "use a key of the project that the app is built with")
	case messaging.IsThirdPartyAuthError(err):
		return known("THIRD_PARTY_AUTH_ERROR", push.Misconfigured, "Apple refused the project's APNs key", "upload a valid APNs key in the Firebase project's Cloud Messaging settings")
	case messaging.IsInvalidArgument(err):
		// This may be about the payload, so the token is not given up.
		return known("INVALID_ARGUMENT", push.Refused, "the token or the message is malformed", "check that the user's FCM token is complete")
	case messaging.IsQuotaExceeded(err):
		return known("QUOTA_EXCEEDED", push.Passing, "too many messages for the project or the device", "send fewer prompts, or ask Google for a higher quota")
	}
	failure := try.Failure()
	if failure.Cause == push.Misconfigured && err != nil {
		failure.Detail = err.Error()
		failure.Fix = "enable the Firebase Cloud Messaging API for the key's project, and let its service account send messages"
	}
	return failure
}
