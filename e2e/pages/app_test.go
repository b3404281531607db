package pages

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/softkey"
)

// app is a native app, written from docs/devices.md.
type app struct {
	testbed.Client
	key    *softkey.Key
	issuer string
}

func sendEnrolment(bed *testbed.Bed, invitation string, publicKey []byte, signer *softkey.Key, verifies bool) *testbed.Reply {
	return bed.Anyone().JSON("/app/enrol", `{"invitation":%q,"name":"Sample phone","public_key":%q,"user_verification":%t,"fcm_token":"first-token","signature":%q}`,
		invitation, base64.StdEncoding.EncodeToString(publicKey), verifies, signer.Sign("argseal-enrol-v1\n"+bed.Issuer+"\n"+path.Base(invitation)))
}

func enrolApp(bed *testbed.Bed, user string, verifies bool) app {
	key := softkey.New(bed.Issuer)
	token := sendEnrolment(bed, invite(bed, user), key.PKIX(), key, verifies).Want(http.StatusCreated, "").Field("device_token")
	bed.Secret(token)
	return app{bed.Anyone().With("Authorization", "Bearer "+token), key, bed.Issuer}
}

// answer signs one decision on a card, as the server listed it, and sends a
// decision to an approval. An honest app gives the same in both places.
func (a app) answer(card, signed, id, sent string) *testbed.Reply {
	digest, nonce := testbed.Field(card, "card_digest"), testbed.Field(card, "nonce")
	statement := strings.Join([]string{"argseal-decision-v1", a.issuer, testbed.Field(card, "approval_id"), digest, signed, nonce}, "\n")
	target := a.Get("/app/approvals/" + id).Field("card_digest")
	return a.JSON("/app/approvals/"+id, `{"decision":%q,"card_digest":%q,"nonce":%q,"signature":%q}`, sent, target, nonce, a.key.Sign(statement))
}

func (a app) card(flow *testbed.Flow) string {
	return a.Get("/app/approvals/"+flow.ID).Want(http.StatusOK, "").Body
}

func (a app) unsigned(flow *testbed.Flow, decision string) *testbed.Reply {
	return a.JSON("/app/approvals/"+flow.ID, `{"decision":%q,"card_digest":%q}`, decision, flow.Prompt().Card)
}

func TestAnAppEnrolsListsAndSigns(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := start(t, store, "")
		phone := enrolApp(bed, "u1", true)
		wantIn(t, phone.Get("/app/approvals").Body, `{"approvals":[]}`)
		flow := ask(bed, "delete_environment", "staging")
		wantIn(t, bed.Anyone().Get(flow.Prompt().URL).Body, `data-way="app"`)

		card := phone.Get("/app/approvals").Field("approvals.0")
		canonical, err := binding.Canonical([]byte(testbed.Field(card, "card")))
		if sum := sha256.Sum256(canonical); err != nil || hex.EncodeToString(sum[:]) != testbed.Field(card, "card_digest") {
			t.Errorf("the app cannot work out the digest of %s: %v", card, err)
		}
		wantIn(t, card, "Delete the environment staging", `"tier":"verify"`)
		phone.unsigned(flow, "seen").Want(http.StatusOK, "")
		phone.answer(card, "approve", flow.ID, "approve").Want(http.StatusOK, "")
		wantTier(t, flow, "verify")
		phone.unsigned(flow, "deny").Want(http.StatusOK, "")
		wantStatus(t, flow, "denied")

		phone.Send(http.MethodPut, "/app/fcm-token", "application/json", `{"fcm_token":"next-token"}`).Want(http.StatusNoContent, "")
		phone.Send(http.MethodPut, "/app/fcm-token", "application/json", `{}`).Want(http.StatusBadRequest, "invalid_request")
		phone.Send(http.MethodDelete, "/app/device", "", "").Want(http.StatusNoContent, "")
		phone.Get("/app/approvals").Want(http.StatusUnauthorized, "unauthorized")
	})
}

func TestAnAppApprovesOnlyWhatItsKeySigned(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	phone, stranger := enrolApp(bed, "u1", true), enrolApp(bed, "u2", true)
	flow, other := bed.Ask(nil), ask(bed, "refund", "other")
	forger := phone
	forger.key = stranger.key

	stranger.answer(phone.card(flow), "approve", flow.ID, "approve").Want(http.StatusNotFound, "not_found")
	bed.Agent.Get("/app/approvals").Want(http.StatusUnauthorized, "unauthorized")
	phone.unsigned(flow, "approve").Want(http.StatusForbidden, "device_refused")
	phone.answer(phone.card(other), "approve", flow.ID, "approve").Want(http.StatusForbidden, "device_refused")
	phone.answer(phone.card(flow), "deny", flow.ID, "approve").Want(http.StatusForbidden, "device_refused")
	forger.answer(phone.card(flow), "approve", flow.ID, "approve").Want(http.StatusForbidden, "device_refused")
	wantStatus(t, flow, "pending")
	wantIn(t, phone.unsigned(flow, "failed").Body, "unverified")
}

func TestOnlyAKeyThatChecksItsHolderMeetsVerify(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	phone := enrolApp(bed, "u1", false)
	high, low := ask(bed, "delete_environment", "a"), ask(bed, "change_address", "a")
	phone.answer(phone.card(high), "approve", high.ID, "approve").Want(http.StatusForbidden, "verification_required")
	phone.answer(phone.card(low), "approve", low.ID, "approve").Want(http.StatusOK, "")
	wantTier(t, low, "tap")
}

func TestAnAppMustHoldTheKeyThatItEnrols(t *testing.T) {
	t.Parallel()
	bed := start(t, testbed.SQLite, "")
	invitation, key := invite(bed, "u1"), softkey.New(bed.Issuer)
	sendEnrolment(bed, invitation, key.PKIX(), softkey.New(bed.Issuer), true).Want(http.StatusForbidden, "device_refused")
	sendEnrolment(bed, invitation, []byte("not a key"), key, true).Want(http.StatusBadRequest, "invalid_request")
	sendEnrolment(bed, invitation, key.Point(), key, true).Want(http.StatusCreated, "")
	sendEnrolment(bed, invitation, key.Point(), key, true).Want(http.StatusNotFound, "not_found")
	sendEnrolment(bed, invite(bed, "u1"), key.PKIX(), key, true).Want(http.StatusConflict, "conflict")
}
