package fcm

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "google.golang.org/api/fcm/v1"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/plaintext"
)

// With both texts sent twice, for Android and for iOS, these keep a message
// under FCM's 4,096 bytes.
const (
	maxTitle = 200
	maxBody  = 500
)

// aps is the part of an iOS notification that the system reads.
type aps struct {
	Alert            map[string]string `json:"alert,omitzero"`
	Sound            string            `json:"sound,omitzero"`
	ContentAvailable int               `json:"content-available,omitzero"`
}

// compose gives Android a data message with no collapse key. While a device is
// offline, FCM keeps only the last notification message, and only four keys, so
// one request would hide another.
func compose(m *push.Message) *sdk.Message {
	data := map[string]string{"type": string(m.Kind)}
	android := &sdk.AndroidConfig{Priority: "high", Ttl: fmt.Sprintf("%.0fs", m.TTL().Seconds())}
	headers := map[string]string{"apns-expiration": strconv.FormatInt(m.Expires.Unix(), 10)}
	var apple aps
	if m.Kind == push.Closed {
		// Both systems penalise an urgent message that shows nothing.
		android.Priority, headers["apns-priority"], headers["apns-push-type"] = "normal", "5", "background"
		data["approval_id"], data["status"], apple.ContentAvailable = m.Approval, m.Status, 1
	} else {
		data["title"], data["body"] = plaintext.Clip(m.Words.Subject, maxTitle), plaintext.Clip(m.Words.Body, maxBody)
		headers["apns-priority"], headers["apns-push-type"], headers["apns-collapse-id"] = "10", "alert", cmp.Or(m.Approval, m.ID)
		if m.Kind == push.Prompt {
			data["body"] = plaintext.Clip(m.Card.Title, maxBody) + "\n" + data["body"]
			data["approval_id"], data["url"], data["expires_at"] = m.Approval, m.URL, m.Expires.Format(time.RFC3339)
		}
		apple.Alert, apple.Sound = map[string]string{"title": data["title"], "body": data["body"]}, "default"
	}
	payload, _ := json.Marshal(map[string]aps{"aps": apple}, jsontext.AllowInvalidUTF8(true)) // Strings always encode.
	return &sdk.Message{Token: m.To, Data: data, Android: android, Apns: &sdk.ApnsConfig{Headers: headers, Payload: payload}}
}
