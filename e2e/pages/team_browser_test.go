package pages

import (
	"net/http"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

const finance = `
token_ttl: 10m
users:
  - {id: f1, name: Sample Controller, groups: [finance], locale: es}
  - {id: f2, name: Sample Treasurer, groups: [finance], locale: ar}
tools:
  refund: {tier: verify, approvers: {group: finance, count: 2}}
`

func TestTwoPeopleApproveOneCardWithPasskeysInTheirOwnLanguages(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, finance)
	spanish, arabic := browser.Open(t), browser.Open(t)
	for user, page := range map[string]*browser.Page{"f1": spanish, "f2": arabic} {
		page.AddAuthenticator()
		page.Enrol(invite(bed, user))
	}
	flow := bed.Agent.Gate("refund", testbed.RefundArgs)
	spanish.Go(bed.Hook.PromptTo(flow.ID, "f1").URL)
	wantIn(t, spanish.Text("html[lang=es] #team"), "Sample User", "finance")
	wantNo(t, spanish, reportButton)
	spanish.Inspect("team-asked")
	spanish.InspectLarge("team-asked")
	arabic.Submit("#pending a")

	spanish.Slow()
	spanish.DoubleTap(approveButton)
	spanish.Wait("[data-phase=voted]")
	spanish.Inspect("team-voted")
	wantIn(t, arabic.Text("html[lang=ar] #approved-by"), "Sample Controller")
	arabic.Inspect("team-second")
	spanish.DoubleTap("#withdraw button")
	wantOnly(t, spanish, "Retiraste tu aprobación")
	arabic.Until(`!document.querySelector("#approved-by")`)
	arabic.Submit(approveButton)
	wantStatus(t, flow, "pending")
	spanish.Submit(approveButton)
	arabic.Wait("[data-phase=approved]")
	wantNo(t, arabic, "#elsewhere")
	wantIn(t, bed.Redeem(flow.Token(), testbed.RefundArgs).Want(http.StatusOK, "").Field("approvers"), `["f2","f1"]`)

	const larger = `{"amount":900,"currency":"USD","order":"8821"}`
	refused := bed.Agent.Gate("refund", larger)
	spanish.Go(bed.Hook.PromptTo(refused.ID, "f1").URL)
	arabic.Go(bed.Hook.PromptTo(refused.ID, "f2").URL)
	spanish.Click("#reason summary")
	spanish.Type("#reason textarea", "Solo <200>")
	spanish.Inspect("team-reason")
	spanish.DoubleTap(denyButton)
	wantOnly(t, spanish, "Solo <200>")
	spanish.Inspect("team-denied")
	wantIn(t, arabic.Text("#denied-by"), "Sample Controller")
	wantIn(t, bed.Agent.Get("/approvals/"+refused.ID).Field("reason"), "Solo <200>")
	spanish.DoubleTap("#lift button")
	spanish.Wait("#lifted")
	bed.Agent.Gate("refund", larger)
}

func TestAPermitIsGrantedAndRevokedOnTheCardAndInTheInbox(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "token_ttl: 10m\ntools: {refund: {require_device: true, permit: {for: 1h, uses: 5, same: [order], total: {amount: 500}}}}")
	page := browser.Open(t)
	page.AddAuthenticator()
	page.Enrol(invite(bed, "u1"))
	refund := func(amount string) *testbed.Flow {
		return bed.Agent.Gate("refund", `{"amount":`+amount+`,"currency":"USD","order":"8821"}`)
	}
	page.ClearCookies()
	page.Go(refund("10").Prompt().URL)
	page.Inspect("permit-offer")
	page.InspectLarge("permit-offer")
	page.Slow()
	page.DoubleTap("#permit-offer button")
	wantOnly(t, page, "Calls left: 4")
	wantStatus(t, refund("11"), "issued")
	page.WaitText("Calls left: 3")
	page.Inspect("permit-granted")
	page.DoubleTap("#permit button")
	wantOnly(t, page, "has ended")

	page.Go(refund("12").Prompt().URL)
	page.Submit("#permit-offer button")
	page.Submit(`nav a[href="/inbox"]`)
	wantIn(t, page.Text("#permits"), "Refund $12.00", "Calls left: 4")
	page.Inspect("permit-inbox")
	page.DoubleTap("#permits button")
	wantOnly(t, page, "You will be asked again")
	wantNo(t, page, "#permits")
	wantStatus(t, refund("13"), "pending")
}
