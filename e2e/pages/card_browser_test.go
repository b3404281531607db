package pages

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

const fullRefund = `{"account":"GB33BUKB20201555555555","amount":240,"currency":"USD","order":8821}`

func askRefund(bed *testbed.Bed, user, args string) *testbed.Flow {
	return bed.Ask(testbed.Params{"login_hint": user, "authorization_details": testbed.Details("refund", args)})
}

func TestChromiumApprovesAndFollowsTheOutcome(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m"), browser.Open(t)
	flow := askRefund(bed, "u1", fullRefund)
	page.Go(flow.Prompt().URL)
	shown := page.Text("body")
	wantIn(t, shown, "Example Bank", "Support line is asking", "$240.00", "5555", "In the words of Support line", "Approve refund of $240 to order #8821", " left")
	if strings.Contains(shown, "GB33") {
		t.Error("the account is not masked")
	}
	size := func(selector string) [2]float64 {
		return browser.Eval[[2]float64](page, "(e => [e.offsetWidth, e.offsetHeight])(document.querySelector("+browser.Quote(selector)+"))")
	}
	if deny, approve := size(denyButton), size(approveButton); deny != approve || deny[1] < 44 {
		t.Errorf("Deny is %v and Approve is %v", deny, approve)
	}
	page.Inspect("card")
	page.Click("summary")
	page.WaitText("GB33BUKB20201555555555")
	testbed.Eventually(t, "the card to be seen", func() bool { return len(events(bed, flow.ID, "card.seen")) == 1 })

	page.Submit(approveButton)
	wantIn(t, page.Text("#status"), "Approved")
	bed.Redeem(flow.Token(), fullRefund).Want(http.StatusOK, "")
	bed.Executor.JSON("/outcome", `{"approval_id":%q,"status":"succeeded","result":{"refund_id":"re_1042","note":"<b>Sent</b>"}}`, flow.ID).Want(http.StatusOK, "")
	page.WaitText("re_1042")
	wantIn(t, page.Text("#status"), "Done", "<b>Sent</b>")
	page.Inspect("card-done")

	denied := ask(bed, "refund", "other")
	page.Go(denied.Prompt().URL)
	page.Submit(denyButton)
	wantIn(t, page.Text("#status"), "Denied")
	denied.Poll().Want(http.StatusBadRequest, "access_denied")

	outdated := bed.Ask(nil)
	page.Go(outdated.Prompt().URL)
	page.Wait(approveButton)
	bed.Ask(testbed.Params{"supersedes": outdated.ID, "authorization_details": testbed.Details("refund", `{"amount":24}`)})
	page.WaitText("newer request")
	if page.Has(approveButton) || page.Has("[role=timer]") {
		t.Error("a replaced card still looks open")
	}
	page.Inspect("card-replaced")
}

func TestTheCardWorksWithoutJavaScriptAndADoubleTapActsOnce(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "token_ttl: 10m\nclients: [{id: agent, short_code: true}]"), browser.Open(t)
	page.DisableScripts()
	page.Slow()
	flow := bed.Ask(nil)
	page.Go(flow.Prompt().URL)
	page.WaitText("does not update")
	page.Type("#code", wrongCode(flow))
	page.DoubleTap(approveButton)
	page.Reload()
	wantIn(t, page.Text("#problem"), "Tries left: 2")
	page.Type("#code", flow.Ack.Field("short_code"))
	page.DoubleTap(approveButton)
	wantOnly(t, page, "Approved")
	page.DoubleTap("#withdraw button")
	wantOnly(t, page, "Withdrawn")

	page.Go(ask(bed, "refund", "unasked").Prompt().URL)
	page.DoubleTap(reportButton)
	wantOnly(t, page, "Thank you for reporting it")
	if seen := events(bed, "", "card.seen"); len(seen) > 0 {
		t.Errorf("a script ran: %s", seen)
	}
}

func TestAwkwardArgumentsStayTextAndFitAPhone(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, `users: [{id: u2, locale: ar}, {id: u3, locale: es}]
tools:
  refund:
    titles: {ar: "استرداد {amount} للطلب {order}"}`)
	page := browser.Open(t)
	args := `{"amount":1234567.891,"currency":"KWD","order":"<img src=x onerror=alert(1)>","payee":"safe\u202egnp.exe",` +
		`"items":[{"sku":"A-1","gift":true},{"sku":"B-2","tags":[]}],"reason":"First line\nSecond line, which is long enough to need a row of its own.",` +
		`"` + strings.Repeat("key", 20) + `":"` + strings.Repeat("w", 150) + `","deep":` + strings.Repeat(`{"in":`, 12) + `"bottom"` + strings.Repeat("}", 12) + `}`
	page.Go(askRefund(bed, "u1", args).Prompt().URL)
	wantIn(t, page.Text("main"), "<img src=x onerror=alert(1)>", "safe[U+202E]gnp.exe", "1,234,567.891", "B-2", "Second line")
	if page.Has("main img") {
		t.Error("an argument became markup")
	}
	page.Resize(320, 640)
	page.Inspect("card-awkward")
	page.Resize(390, 844)

	page.Go(askRefund(bed, "u2", fullRefund).Prompt().URL)
	page.Wait("html[lang=ar][dir=rtl]")
	wantIn(t, page.Text("body"), "موافقة", "نموذج لغوي")
	page.Inspect("card-arabic")
	page.Go(askRefund(bed, "u3", fullRefund).Prompt().URL)
	wantIn(t, page.Text("html[lang=es] body"), "Aprobar", "modelo de lenguaje")
}

func wrongCode(flow *testbed.Flow) string {
	return strings.Map(func(digit rune) rune { return '0' + (digit-'0'+1)%10 }, flow.Ack.Field("short_code"))
}

func TestTheShortCodeIsTypedOnTheCard(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, "clients: [{id: agent, short_code: true}]"), browser.Open(t)
	flow := bed.Ask(nil)
	page.Go(flow.Prompt().URL)
	page.Slow()
	code := flow.Ack.Field("short_code")
	page.Type("#code", code[:3]+"\r")
	page.Until(`document.querySelector("#code").validity.patternMismatch`)
	wantIn(t, bed.Anyone().Form(flow.Prompt().URL, merged(decision(flow, "approve"), url.Values{"code": {code[:3] + " "}})).Body, "did not count")
	page.Type("#code", wrongCode(flow))
	page.DoubleTap(approveButton)
	page.Reload()
	if tries := events(bed, flow.ID, "decision.refused"); len(tries) != 1 {
		t.Errorf("%d tries were spent, want 1", len(tries))
	}
	page.Type("#code", wrongCode(flow)+"\r")
	wantIn(t, page.Text("#problem"), "not the code", "Tries left: 1")
	page.Inspect("card-code")
	arabic := strings.Map(func(digit rune) rune { return digit - '0' + '٠' }, code)
	page.Type("#code", strings.Join(strings.Split(arabic, ""), "-")+"\r")
	page.Wait("main[data-state=approved]")

	guessed := ask(bed, "refund", "guessed")
	for range 3 {
		script(bed).Form(guessed.Prompt().URL, merged(decision(guessed, "approve"), url.Values{"code": {wrongCode(guessed)}}))
	}
	wantIn(t, bed.Anyone().Get(guessed.Prompt().URL).Body, "The code was wrong three times")

	unasked := ask(bed, "refund", "unasked")
	page.Go(unasked.Prompt().URL)
	page.Submit(reportButton)
	wantIn(t, page.Text("#status"), "Thank you for reporting it")
	wantStatus(t, unasked, "denied")
}
