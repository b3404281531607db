package openid_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

func calledBack(mode string, endpoint *receiver) string {
	return fmt.Sprintf("clients: [{id: agent, delivery: %s, notification_endpoint: %q}]\n", mode, endpoint.url)
}

func TestAPingFollowsApprovalDenialAndExpiry(t *testing.T) {
	endpoint := newReceiver(t)
	bed := start(t, calledBack("ping", endpoint))
	for _, bad := range []string{"", "two words", "line\r\nbreak", strings.Repeat("a", 1025)} {
		bed.Agent.Form("/bc-authorize", testbed.Request(params{"client_notification_token": bad})).Want(400, "invalid_request")
	}
	for _, c := range []struct {
		decision, expiry string
		status           int
		code             string
	}{{"approve", "", 200, ""}, {"deny", "", 400, "access_denied"}, {"", "1", 400, "expired_token"}} {
		token := notifyToken + c.decision
		bed.Secret(token)
		flow := bed.Ask(plain(params{"client_notification_token": token, "requested_expiry": c.expiry}))
		if c.decision != "" {
			flow.Poll().Want(400, "authorization_pending")
			flow.Decide(c.decision).Want(200, "")
		}
		same(t, "the ping", endpoint.await(t, token, 1), `{"auth_req_id":"`+flow.AuthReqID+`"}`)
		flow.Poll().Want(c.status, c.code)
	}
}

func TestAPushCarriesTheTokensOrTheError(t *testing.T) {
	endpoint := newReceiver(t)
	bed := start(t, calledBack("push", endpoint))
	flow := bed.Ask(params{"client_notification_token": notifyToken})
	same(t, "interval", flow.Ack.Field("interval"), "")
	flow.Poll().Want(400, "unauthorized_client")
	if reply := bed.Agent.JSON("/gate", `{"login_hint":"u1","tool":"refund","args":{}}`); reply.Field("error") != "unauthorized_client" {
		t.Errorf("/gate gave a push client a request that it cannot collect: %s", reply.Body)
	}
	flow.Approve()
	pushed := endpoint.await(t, notifyToken, 1)
	wantFields(t, pushed, params{"auth_req_id": flow.AuthReqID, "token_type": "Bearer", "authorization_details.0.args": testbed.RefundArgs})
	token := testbed.Field(pushed, "access_token")
	sum := sha256.Sum256([]byte(token))
	wantFields(t, testbed.Claims(testbed.Field(pushed, "id_token")), params{
		"at_hash": base64.RawURLEncoding.EncodeToString(sum[:16]), "urn:openid:params:jwt:claim:auth_req_id": flow.AuthReqID,
	})
	bed.Redeem(token, testbed.RefundArgs).Want(200, "")

	for code, end := range map[string]func(*testbed.Flow){
		"access_denied":      func(f *testbed.Flow) { f.Decide("deny").Want(200, "") },
		"transaction_failed": func(f *testbed.Flow) { bed.Agent.Send(http.MethodDelete, "/approvals/"+f.ID, "", "") },
		"expired_token":      nil,
	} {
		changes := plain(params{"client_notification_token": code})
		if end == nil {
			changes["requested_expiry"] = "1"
		}
		if flow = bed.Ask(changes); end != nil {
			end(flow)
		}
		wantFields(t, endpoint.await(t, code, 1), params{"auth_req_id": flow.AuthReqID, "error": code, "access_token": ""})
	}
}

func TestARetriedPushHasTheSameJTIAndRedeemsOnce(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		endpoint := newReceiver(t)
		bed := testbed.Start(t, testbed.Options{Store: store, Config: calledBack("push", endpoint)})
		var mended atomic.Bool
		endpoint.replyTo(notifyToken, func(w http.ResponseWriter, attempt int) {
			if attempt == 1 {
				panic(http.ErrAbortHandler)
			}
			if !mended.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		bed.Ask(params{"client_notification_token": notifyToken}).Approve()
		first := testbed.Field(endpoint.await(t, notifyToken, 1), "access_token")
		endpoint.await(t, notifyToken, 2)
		bed.Nodes[0].Kill()
		before := len(endpoint.calls(notifyToken))
		mended.Store(true)
		bed.Nodes[0].Start()
		last := testbed.Field(endpoint.await(t, notifyToken, before+1), "access_token")
		same(t, "the jti after a crash", testbed.Field(testbed.Claims(last), "jti"), testbed.Field(testbed.Claims(first), "jti"))
		bed.Redeem(last, testbed.RefundArgs).Want(200, "")
		bed.Redeem(first, testbed.RefundArgs).Want(409, "already_redeemed")
	})
}

func TestATokenThatRanOutIsNotPushedAgain(t *testing.T) {
	endpoint := newReceiver(t)
	bed := start(t, calledBack("push", endpoint)+"token_ttl: 1s")
	endpoint.replyTo(notifyToken, func(w http.ResponseWriter, _ int) { w.WriteHeader(http.StatusServiceUnavailable) })
	bed.Ask(plain(params{"client_notification_token": notifyToken})).Approve()
	wantFields(t, endpoint.await(t, notifyToken, 3), params{"error": "expired_token", "access_token": ""})
}

func TestAPushedTokenIsBoundToTheKeyShownAtTheBackchannel(t *testing.T) {
	endpoint, key := newReceiver(t), keys.EC()
	bed := start(t, calledBack("push", endpoint))
	bed.Agent.With("DPoP", key.Proof("POST", bed.Issuer+"/bc-authorize", "", nil)).Ask(params{"client_notification_token": notifyToken}).Approve()
	pushed := endpoint.await(t, notifyToken, 1)
	same(t, "token_type", testbed.Field(pushed, "token_type"), "DPoP")
	same(t, "jkt", testbed.Field(testbed.Claims(testbed.Field(pushed, "access_token")), "cnf.jkt"), key.Thumbprint())
}
