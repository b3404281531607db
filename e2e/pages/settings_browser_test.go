package pages

import (
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
)

const webPush = "channels: {web_push: {contact: admin@example.com, hosts: [127.0.0.1]}}\n"

// localPush replaces the one step that would reach the browser maker's push service.
const localPush = `
const subscription = {endpoint: %q, toJSON: () => ({keys: {p256dh: %q, auth: %q}}), unsubscribe: async () => sessionStorage.clear()};
PushManager.prototype.getSubscription = async () => sessionStorage.key(0) ? subscription : null;
PushManager.prototype.subscribe = async (options) => {
	sessionStorage.setItem("keyLength", options.applicationServerKey.length);
	return subscription;
};`

func TestTheInboxSubscribesAndAPushLeadsToTheCard(t *testing.T) {
	t.Parallel()
	service := standin.NewWebPush(t)
	bed, page := start(t, testbed.SQLite, webPush), browser.Open(t)
	sub := service.Subscribe()
	page.BeforeLoad(fmt.Sprintf(localPush, sub.Endpoint, sub.P256DH, sub.Auth))
	page.AllowNotifications()
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.Go(bed.Issuer + "/inbox/settings")
	page.Click("#push-on")
	page.Wait("#push-off")
	page.Go(page.URL())
	page.WaitText("Notifications are on")

	flow := bed.Ask(nil)
	var payload string
	testbed.Eventually(t, "the prompt's push", func() bool {
		for _, push := range service.Messages() {
			if payload = push.Payload; testbed.Field(payload, "type") == "approval.requested" {
				return true
			}
		}
		return false
	})
	// Listing notifications while one is being shown can lose it, so each try pushes again.
	const notifiedURL = `new Promise(done => setTimeout(done, 500)).then(() => navigator.serviceWorker.ready)
		.then(worker => worker.getNotifications()).then(shown => shown[0]?.data.url ?? "")`
	testbed.Eventually(t, "a notification that leads to the card", func() bool {
		page.Push(payload)
		return browser.Eval[string](page, notifiedURL) == testbed.Field(payload, "url")
	})

	page.Click("#push-off")
	page.Wait("#push-on")
	page.Go(page.URL())
	page.Wait(`#push[data-known=""] #push-on`)
	page.Go(testbed.Field(payload, "url"))
	page.Submit(approveButton)
	wantStatus(t, flow, "approved")
}

func TestSettingsChangeChannelsAndTheUserCode(t *testing.T) {
	t.Parallel()
	service := standin.NewWebPush(t)
	bed, page := start(t, testbed.SQLite, webPush+"clients: [{id: agent, user_code: true}]"), browser.Open(t)
	owner, sub := enrol(bed, "u1"), service.Subscribe()
	subscribe := func(endpoint string) *testbed.Reply {
		return owner.post("/inbox/settings/push", map[string][]string{"endpoint": {endpoint}, "p256dh": {sub.P256DH}, "auth": {sub.Auth}})
	}
	subscribe("not a URL").Want(http.StatusBadRequest, "invalid_request")
	subscribe(sub.Endpoint).Want(http.StatusNoContent, "")
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.Go(bed.Issuer + "/inbox/settings")

	page.Type("#user_code", "12")
	page.Submit("#user-code button")
	wantIn(t, page.Text("#problem"), "4 to 64")
	page.Type("#user_code", "sample code")
	page.Submit("#user-code button")
	wantIn(t, page.Text("#user-code-state"), "You have a code")
	page.Click("input[name=webhook]")
	page.Click("input[name=web_push]")
	page.Submit("#channels button")
	wantIn(t, page.Text("#problem"), "at least one")
	page.Click("input[name=webhook]")
	page.Submit("#channels button")
	page.Wait("#done")
	page.Inspect("settings")

	bed.Agent.Form("/bc-authorize", testbed.Request(testbed.Params{"user_code": "another"})).Want(http.StatusBadRequest, "invalid_user_code")
	sentBy := func(flow *testbed.Flow) (sent []string) {
		testbed.Eventually(t, "a prompt", func() bool {
			sent = events(bed, flow.ID, "delivery.sent")
			return len(sent) > 0
		})
		return sent
	}
	if sent := sentBy(bed.Ask(testbed.Params{"user_code": "sample code"})); len(sent) != 1 || !strings.Contains(sent[0], "web_push") {
		t.Errorf("with only Web Push chosen, the prompt went by %s", sent)
	}

	// The subscription goes with the key that made it, which leaves the webhook.
	page.Submit("#devices .remove")
	page.Submit("#remove button")
	if sent := sentBy(bed.Ask(testbed.Params{"user_code": "sample code", "authorization_details": ""})); len(sent) != 1 || !strings.Contains(sent[0], "webhook") {
		t.Errorf("after the subscriber's removal, the prompt went by %s", sent)
	}

	page.Submit("#user-code [name=clear]")
	wantIn(t, page.Text("#user-code-state"), "You have no code")
	bed.Agent.Form("/bc-authorize", testbed.Request(testbed.Params{"user_code": "sample code"})).Want(http.StatusBadRequest, "invalid_user_code")
}

func TestTheInboxInstallsUnderTheTenantsNameAndLogo(t *testing.T) {
	t.Parallel()
	const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><rect width="1" height="1"/></svg>`
	bed := testbed.Start(t, testbed.Options{Prefix: "/auth", Config: "pages: {name: A & B, logo_file: logo.svg}", Files: map[string]string{"logo.svg": logo}})
	wantIn(t, bed.Anyone().Get("/inbox").Body, "A &amp; B", `src="/auth/assets/logo"`, `rel="manifest" href="/auth/inbox/manifest.webmanifest"`)
	wantIn(t, bed.Anyone().Get("/assets/logo").Want(http.StatusOK, "").Header.Get("Content-Security-Policy"), "sandbox")

	manifest := bed.Anyone().Get("/inbox/manifest.webmanifest").Want(http.StatusOK, "")
	wantIn(t, manifest.Body, `"start_url":"/auth/inbox"`, `"scope":"/auth/"`, `"display":"standalone"`)
	for _, icon := range []string{manifest.Field("icons.0"), manifest.Field("icons.1")} {
		picture, err := png.DecodeConfig(strings.NewReader(bed.Anyone().Get(strings.TrimPrefix(testbed.Field(icon, "src"), "/auth")).Body))
		if err != nil || fmt.Sprintf("%dx%d", picture.Width, picture.Height) != testbed.Field(icon, "sizes") {
			t.Errorf("%s is %d wide: %v", icon, picture.Width, err)
		}
	}

	bed.Write("logo.svg", "<html></html>")
	result := bed.Run("check")
	wantIn(t, result.Stdout+result.Stderr, "pages.logo_file", "is not a PNG")
}
