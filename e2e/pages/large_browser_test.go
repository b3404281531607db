package pages

import (
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

func TestLargeTextKeepsNumbersAndWordsWhole(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, `
token_ttl: 10m
clients: [{id: agent, short_code: true}]
users: [{id: en, locale: en}, {id: es, locale: es}, {id: ar, locale: ar}]`)
	const args = `{"amount":1249999.99,"currency":"USD","order":"88210045","lines":[{"item":{"name":"Walnut bookshelf","price":1249.99}}]}`
	for _, language := range []string{"en", "es", "ar"} {
		t.Run(language, func(t *testing.T) {
			page := browser.Open(t)
			page.AddAuthenticator()
			invitation := invite(bed, language)
			page.Go(invitation)
			page.InspectLarge("enrol-" + language)
			page.Enrol(invitation)
			flow := askRefund(bed, language, args)
			page.Go(flow.Prompt().URL)
			page.Wait("html[lang=" + language + "]")
			page.InspectLarge("card-" + language)
			page.Type("#code", flow.Ack.Field("short_code"))
			page.Submit(approveButton)
			page.InspectLarge("approved-" + language)
			askRefund(bed, language, fullRefund)
			page.Go(bed.Issuer + "/inbox")
			page.InspectLarge("inbox-" + language)
			page.Go(bed.Issuer + "/inbox/settings")
			page.InspectLarge("settings-" + language)
			page.Submit("#devices .remove")
			page.InspectLarge("removal-" + language)
		})
	}
}
