package openid_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

func TestABadDPoPProofSpendsNothing(t *testing.T) {
	bed := start(t, "clients: [{id: agent, dpop: true}]")
	key, target := keys.EC(), bed.Issuer+"/oauth/token"
	flow := bed.Ask(nil)
	used := key.Proof("POST", target, "", nil)
	bed.Agent.With("DPoP", used).Poll(flow.AuthReqID).Want(400, "authorization_pending")
	flow.Approve().Poll().Want(400, "invalid_dpop_proof")
	for name, proof := range map[string]string{
		"used":            used,
		"not a JWT":       "nonsense",
		"for GET":         key.Proof("GET", target, "", nil),
		"for another URL": key.Proof("POST", bed.Issuer+"/userinfo", "", nil),
		"old":             key.Proof("POST", target, "", keys.Claims{"iat": keys.In(-5 * time.Minute)}),
		"from the future": key.Proof("POST", target, "", keys.Claims{"iat": keys.In(5 * time.Minute)}),
	} {
		t.Run(name, func(t *testing.T) {
			answers(t, bed.Agent.With("DPoP", proof).Poll(flow.AuthReqID), 400, "invalid_dpop_proof")
		})
	}
	answer := bed.Agent.With("DPoP", key.Proof("POST", target+"?ignored", "", nil)).Poll(flow.AuthReqID).Want(200, "")
	same(t, "token_type", answer.Field("token_type"), "DPoP")
	wantFields(t, introspect(bed.Executor, answer.Field("access_token")).Body, params{"token_type": "DPoP", "cnf.jkt": key.Thumbprint()})
}

func TestADPoPTokenNeedsItsKeyAtUserinfoAndRedemption(t *testing.T) {
	bed := start(t, "")
	key, thief := keys.EC(), keys.EC()
	token := bed.Agent.With("DPoP", key.Proof("POST", bed.Issuer+"/oauth/token", "", nil)).
		Poll(bed.Ask(nil).Approve().AuthReqID).Want(200, "").Field("access_token")

	userinfo := func(proof string) *testbed.Reply {
		return bed.Anyone().With("Authorization", "DPoP "+token).With("DPoP", proof).Get("/userinfo")
	}
	bearer(bed, token).Get("/userinfo").Want(401, "invalid_token")
	bed.Anyone().With("Authorization", "DPoP "+token).Get("/userinfo").Want(401, "invalid_token")
	userinfo(thief.Proof("GET", bed.Issuer+"/userinfo", token, nil)).Want(401, "invalid_token")
	userinfo(key.Proof("GET", bed.Issuer+"/userinfo", "another token", nil)).Want(401, "invalid_dpop_proof")
	userinfo(key.Proof("GET", bed.Issuer+"/userinfo", token, nil)).Want(200, "")

	const target = "https://payments.example.com/refunds"
	redeem := func(proof, args, execution string) *testbed.Reply {
		return bed.Redeem(token, args, fmt.Sprintf(`"dpop":{"proof":%q,"htm":"POST","htu":%q},"execution_id":%q`, proof, target, execution))
	}
	bed.Redeem(token, testbed.RefundArgs).Want(400, "invalid_token")
	for _, proof := range []string{
		thief.Proof("POST", target, token, nil),
		key.Proof("POST", target, "", nil),
		key.Proof("POST", "https://example.com/elsewhere", token, nil),
		key.Proof("POST", target, token, keys.Claims{"iat": keys.In(-5 * time.Minute)}),
	} {
		redeem(proof, testbed.RefundArgs, "e1").Want(400, "invalid_token")
	}
	proof := key.Proof("POST", target, token, nil)
	redeem(proof, `{"amount":1}`, "e1").Want(409, "args_mismatch")
	redeem(proof, testbed.RefundArgs, "e2").Want(400, "invalid_token")
	same(t, "replayed", redeem(proof, testbed.RefundArgs, "e1").Want(200, "").Field("replayed"), "false")
	same(t, "replayed", redeem(proof, testbed.RefundArgs, "e1").Want(200, "").Field("replayed"), "true")
	redeem(proof, testbed.RefundArgs, "e2").Want(409, "already_redeemed")
}

func TestAClientTokenAndWhatItGetsAtTheGateAreBoundToo(t *testing.T) {
	bed := start(t, "clients: [{id: agent, dpop: true}]")
	key := keys.EC()
	token := bed.Agent.With("DPoP", key.Proof("POST", bed.Issuer+"/oauth/token", "", nil)).
		Form("/oauth/token", credentialsGrant()).Want(200, "").Field("access_token")
	bearer(bed, token).Get("/approvals?login_hint=u1").Want(401, "invalid_client")
	gated := bed.Anyone().With("Authorization", "DPoP "+token).With("DPoP", key.Proof("POST", bed.Issuer+"/gate", token, nil)).Gate("get_balance", "{}")
	same(t, "jkt", testbed.Field(testbed.Claims(gated.Ack.Field("access_token")), "cnf.jkt"), key.Thumbprint())
}

func TestACertificateBoundTokenRedeemsOnlyWithItsThumbprint(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{TLS: true, Config: "clients: [{id: agent, certificate_bound: true}]"})
	certificate := keys.Certificate("agent", nil)
	token := newWallet(bed).present(bed.Agent, certificate).Ask(nil).Approve().Token()
	bed.Redeem(token, testbed.RefundArgs).Want(400, "invalid_token")
	bed.Redeem(token, testbed.RefundArgs, `"cert_thumbprint":"`+keys.Digest(nil)+`"`).Want(400, "invalid_token")
	bed.Redeem(token, testbed.RefundArgs, `"cert_thumbprint":"short"`).Want(400, "invalid_request")
	bed.Redeem(token, testbed.RefundArgs, `"cert_thumbprint":"`+keys.Digest(certificate.Leaf.Raw)+`"`).Want(200, "")
}
