package fcm_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/fcm"
	"github.com/argseal/argseal/push/internal/faulttest"
	"github.com/argseal/argseal/push/pushtest"
)

func start(t *testing.T) (*standin.FCM, push.Channel, *push.Message) {
	vendor := standin.NewFCM(t)
	channel, err := fcm.New([]byte(vendor.Credentials()), vendor.URL)
	if err != nil {
		t.Fatal(err)
	}
	return vendor, channel, pushtest.Prompt("sample-device-token")
}

func TestPromptIsUrgentOnBothSystemsAndDiesWithTheRequest(t *testing.T) {
	vendor, channel, m := start(t)
	if ref := pushtest.Send(t, channel, m); !strings.HasPrefix(ref, "projects/") {
		t.Errorf("ref = %q", ref)
	}
	got := vendor.Messages()[0]
	if got.Token != m.To || got.Data["url"] != m.URL || got.Data["title"] != m.Words.Subject || !strings.Contains(got.Data["body"], "5 min") {
		t.Errorf("data = %+v", got)
	}
	if got.Android.Priority != "high" || got.Android.TTL != "300s" || got.Android.CollapseKey != "" || got.Notification != nil {
		t.Errorf("android = %+v, notification = %v", got.Android, got.Notification)
	}
	headers := got.APNS.Headers
	if headers["apns-priority"] != "10" || headers["apns-expiration"] != strconv.FormatInt(m.Expires.Unix(), 10) || got.APNS.Payload.Aps.Alert["title"] != m.Words.Subject {
		t.Errorf("apns = %+v", got.APNS)
	}
}

func TestWithdrawalIsSilentAndHasNoLink(t *testing.T) {
	vendor, channel, m := start(t)
	m.Kind, m.Status = push.Closed, "denied"
	pushtest.Send(t, channel, m)
	got := vendor.Messages()[0]
	if len(got.Data) != 3 || got.Data["type"] != "approval.closed" || got.Data["status"] != "denied" || got.Data["approval_id"] != m.Approval ||
		got.APNS.Payload.Aps.ContentAvailable != 1 || got.APNS.Payload.Aps.Alert != nil {
		t.Errorf("got %+v", got)
	}
}

func TestLongestWordsFitThePayload(t *testing.T) {
	_, channel, m := start(t)
	m.Card.Title, m.Words.Subject = strings.Repeat(`"`, 9000), strings.Repeat("ض", 9000)
	pushtest.Send(t, channel, m)
}

func TestFailures(t *testing.T) {
	faulttest.Check(t, append(faulttest.HTTP(), []faulttest.Case{
		{Fault: standin.FCMError(404, "UNREGISTERED"), Cause: push.DeadAddress, Says: "UNREGISTERED"},
		{Fault: standin.FCMError(403, "SENDER_ID_MISMATCH"), Cause: push.Misconfigured, Says: "SENDER_ID_MISMATCH"},
		{Fault: standin.FCMError(401, "THIRD_PARTY_AUTH_ERROR"), Cause: push.Misconfigured, Says: "APNs"},
		{Fault: standin.FCMError(400, "INVALID_ARGUMENT"), Cause: push.Refused, Says: "INVALID_ARGUMENT"},
		{Fault: standin.FCMError(429, "QUOTA_EXCEEDED").RetryAfter("30"), Says: "QUOTA_EXCEEDED", Wait: 30 * time.Second},
		{Fault: standin.FCMError(429, "QUOTA_EXCEEDED"), Says: "QUOTA_EXCEEDED", Wait: time.Minute},
		{Fault: standin.FCMError(500, "INTERNAL"), Says: "500"},
		{Fault: standin.FCMError(503, "UNAVAILABLE"), Says: "503"},
		{Fault: standin.Fault{Status: 404, Body: "no such project"}, Cause: push.Misconfigured, Says: "404"},
		{Fault: standin.Fault{Status: 200, Body: "{}"}, Says: "does not confirm"},
	}...), func(t *testing.T) (faulttest.Vendor, push.Channel, *push.Message) { return start(t) })
}

func TestOneAccessTokenServesUntilItIsRevoked(t *testing.T) {
	vendor, channel, m := start(t)
	var senders sync.WaitGroup
	for range 10 {
		senders.Go(func() { _, _ = channel.Send(t.Context(), m) })
	}
	senders.Wait()
	if len(vendor.Messages()) != 10 || vendor.Grants.Load() != 1 {
		t.Fatalf("%d messages took %d tokens", len(vendor.Messages()), vendor.Grants.Load())
	}
	vendor.RevokeTokens()
	pushtest.Fail(t.Context(), t, channel, m, push.Temporary)
	pushtest.Send(t, channel, m)
}

func TestRefusedKeyIsAFaultOfTheConfig(t *testing.T) {
	vendor, channel, m := start(t)
	vendor.RefuseGrants.Store(true)
	if f := pushtest.Fail(t.Context(), t, channel, m, push.Misconfigured); !strings.Contains(f.Detail, "invalid_grant") {
		t.Errorf("got %+v", f)
	}
}

func TestOnlyAServiceAccountKeyIsTaken(t *testing.T) {
	for _, file := range []string{
		"", "[]", `{"project_info":{"project_id":"p"}}`, `{"type":"external_account","credential_source":{}}`,
		`{"project_id":"p","client_email":"a@example.com","private_key":"secret text"}`,
	} {
		if _, err := fcm.New([]byte(file), ""); err == nil || !strings.Contains(err.Error(), "generate a new private key") || strings.Contains(err.Error(), "secret text") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
