package fcm

import (
	"cmp"
	"strconv"
	"time"

	"firebase.google.com/go/v4/messaging"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// With both texts sent twice, for Android and for iOS, these keep a message
// under FCM's 4,096 bytes.
const (
	maxTitle = 200
	maxBody  = 500
)

// compose gives Android a data message with no collapse key. While a device is
// offline, FCM keeps only the last notification message, and only four keys, so
// one request would hide another.
func compose(m *push.Message) *messaging.Message {
	ttl := m.TTL()
	data := map[string]string{"type": string(m.Kind)}
	android := &messaging.AndroidConfig{Priority: "high", TTL: &ttl}
	headers := map[string]string{"apns-expiration": strconv.FormatInt(m.Expires.Unix(), 10)}
	aps := &messaging.Aps{}
	if m.Kind == push.Closed {
		// Both systems penalise an urgent message that shows nothing.
		android.Priority, headers["apns-priority"], headers["apns-push-type"] = "normal", "5", "background"
		data["approval_id"], data["status"], aps.ContentAvailable = m.Approval, m.Status, true
	} else {
		data["title"], data["body"] = plaintext.Clip(m.Words.Subject, maxTitle), plaintext.Clip(m.Words.Body, maxBody)
		headers["apns-priority"], headers["apns-push-type"], headers["apns-collapse-id"] = "10", "alert", cmp.Or(m.Approval, m.ID)
		if m.Kind == push.Prompt {
			data["body"] = plaintext.Clip(m.Card.Title, maxBody) + "\n" + data["body"]
			data["approval_id"], data["url"], data["expires_at"] = m.Approval, m.URL, m.Expires.Format(time.RFC3339)
		}
		aps.Alert, aps.Sound = &messaging.ApsAlert{Title: data["title"], Body: data["body"]}, "default"
	}
	return &messaging.Message{
		Token: m.To, // This field takes registration tokens and installation ids; Fid takes only the latter.
		Data:  data, Android: android, APNS: &messaging.APNSConfig{Headers: headers, Payload: &messaging.APNSPayload{Aps: aps}},
	}
}
