package evidence

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

func TestABrowsersPasskeySignatureIsCheckedAndPrinted(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Config: "tools: {refund: {tier: verify}}"})
	page := browser.Open(t)
	page.AddAuthenticator()
	page.Enrol(strings.TrimSpace(bed.MustRun("users", "invite", "u1")))

	const args = `{"amount":240,"currency":"USD","order":"8821","account":"DE89370400440532013000","note":"<b>شكرا</b>"}`
	flow := bed.Ask(testbed.Params{"authorization_details": testbed.Details("refund", args), "request_context": claims})
	page.Go(flow.Prompt().URL)
	page.Click("button[value=approve]")
	flow.Await("approved")
	bed.Redeem(flow.Token(), args).Want(http.StatusOK, "")

	receipt := receiptOf(bed.Agent, flow.ID).Want(http.StatusOK, "").Body
	holds(t, verify(bed, receipt, "--html", "receipt.html").String(), "exit 0", "by signing with the passkey", "own signature matches", "met tier verify")
	fails(t, verify(bed, receipt, "--html", "receipt.json"), "would overwrite")

	second := func() testbed.Result {
		return testbed.Exec(t, bed.NodeScript("testdata/verify.mjs", filepath.Join(bed.Dir, "receipt.json"), filepath.Join(bed.Dir, "jwks.json")))
	}
	holds(t, second().String(), "exit 0", "valid; passkey signatures: 1")
	bed.Write("receipt.json", strings.ReplaceAll(receipt, "8821", "8822"))
	fails(t, second(), "AssertionError")

	files := httptest.NewServer(http.FileServer(http.Dir(bed.Dir)))
	t.Cleanup(files.Close)
	page.Go(files.URL + "/receipt.html")
	page.Inspect("receipt")
	holds(t, page.Text("main"), "u1 approved refund", "<b>شكرا</b>")
}
