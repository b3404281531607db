package pages

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

func TestChromiumUsesTheInbox(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m"), browser.Open(t)
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	page.Submit("#sign-out button")
	page.Inspect("sign-in")

	ask(bed, "delete_environment", "production").Decide("deny")
	refund := askRefund(bed, "u1", fullRefund)
	page.SignIn(bed.Issuer + "/inbox/approvals/" + refund.ID)
	page.Submit(approveButton)
	token := refund.Token()
	page.Inspect("inbox-withdraw")
	page.Submit("#withdraw button")
	wantIn(t, page.Text("#status"), "Withdrawn")
	bed.Redeem(token, fullRefund).Want(http.StatusConflict, "denied")

	page.Submit(`nav a[href="/inbox"]`)
	wantIn(t, page.Text("#past"), "Withdrawn", "Denied")
	arriving := ask(bed, "delete_environment", "staging")
	page.WaitText("Delete the environment staging")
	page.Inspect("inbox")
	page.Submit("#pending a")
	page.Submit(approveButton)
	wantTier(t, arriving, "verify")

	page.Language("ar")
	page.Go(bed.Issuer + "/inbox")
	page.Wait("html[dir=rtl]")
	page.Inspect("inbox-arabic")
}

func TestChromiumAddsAndRemovesDevices(t *testing.T) {
	t.Parallel()
	bed, chromium := start(t, testbed.SQLite, ""), browser.Start(t)
	phone, laptop := chromium.NewPage(t), chromium.NewPage(t)
	phone.AddAuthenticator()
	laptop.AddAuthenticator()
	phone.Enrol(invite(bed, "u1"))
	phone.Go(bed.Issuer + "/inbox/settings")
	phone.Submit("#invite button")
	phone.Inspect("invitation")
	phone.Submit("#invitation")
	phone.Click("#enrol button")
	phone.WaitText("already has your passkey")

	laptop.Go(phone.URL())
	laptop.Type("#name", "Sample <laptop>")
	laptop.Submit("#enrol button")
	phone.Go(phone.URL())
	phone.WaitText("no longer works")
	phone.Inspect("invitation-spent")

	phone.Go(bed.Issuer + "/inbox/settings")
	phone.Submit("#devices .rename")
	phone.Type("#name", "sample <LAPTOP>")
	phone.Submit("#rename button")
	wantIn(t, phone.Text("#devices"), "sample <LAPTOP> 2")
	phone.Submit(`a[aria-label="Remove Sample <laptop>"]`)
	phone.Inspect("removal")
	phone.Submit("#remove button")
	phone.WaitText("The device was removed")
	laptop.SignIn(bed.Issuer + "/inbox/settings")
	laptop.WaitText("was not accepted")
}

func TestTheInboxKeepsWhatIsOpenAndPagesThroughTheRest(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m"), browser.Open(t)
	ask(bed, "delete_environment", "oldest").Decide("deny")
	bed.Ask(nil).Approve()
	for i := range 50 {
		bed.Agent.Send(http.MethodDelete, "/approvals/"+ask(bed, "refund", strconv.Itoa(i)).ID, "", "")
	}
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	wantIn(t, page.Text("#open"), "Refund $240.00")
	page.Submit("#older")
	wantIn(t, page.Text("#past"), "Delete the environment oldest")
	wantNo(t, page, "#older")
}
