package openid_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

// answerScript runs a script that asks once, gives the decision, and returns what it printed.
func answerScript(t *testing.T, bed *testbed.Bed, script *exec.Cmd, decision string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	script.Stdout, script.Stderr = &stdout, &stderr
	if err := script.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- script.Wait() }()
	prompts := func() []testbed.Message { return bed.Hook.Messages("approval.requested") }
	testbed.Eventually(t, "the script to ask", func() bool { return len(prompts())+len(ended) > 0 })
	if len(prompts()) > 0 {
		bed.Anyone().Decide(prompts()[0], decision).Want(200, "")
	}
	if err := <-ended; err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return stdout.String()
}

func TestOpenIDClientCompletesTheFlow(t *testing.T) {
	t.Parallel()
	key := keys.EC()
	for variant, c := range map[string]struct{ config, credential, tokenType string }{
		"poll":            {"secret: " + secret, secret, "bearer"},
		"ping":            {"secret: " + secret + `, delivery: ping, notification_endpoint: "http://127.0.0.1:${PING_PORT}/"`, secret, "bearer"},
		"private_key_jwt": {"jwks: " + keys.Set(key), key.PrivateJWK(), "bearer"},
		"dpop":            {"secret: " + secret + ", dpop: true", secret, "dpop"},
		"denied":          {"secret: " + secret, secret, ""},
	} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			bed := testbed.Start(t, testbed.Options{
				TLS: true, Config: "clients: [{id: relying-party_1, scopes: email, tools: refund, " + c.config + "}]",
				Env: []string{fmt.Sprint("PING_PORT=", testbed.FreePort(t))},
			})
			script := bed.NodeScript("testdata/openid-client.mjs", variant, "relying-party_1", c.credential, testbed.Details("refund", testbed.RefundArgs))
			if variant == "denied" {
				wantFields(t, answerScript(t, bed, script, "deny"), params{"error": "access_denied"})
				return
			}
			result := answerScript(t, bed, script, "approve")
			wantFields(t, result, params{
				"error": "", "tokens.token_type": c.tokenType, "claims.sub": "u1", "claims.acr": "urn:argseal:tap",
				"userinfo.email": "user@example.com", "introspection.authorization_details.0.args": testbed.RefundArgs,
			})
			if variant != "dpop" {
				bed.Redeem(testbed.Field(result, "tokens.access_token"), testbed.RefundArgs).Want(200, "")
			}
		})
	}
}

func TestAuth0AgentSDKCompletesAnApproval(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{TLS: true})
	result := answerScript(t, bed, bed.NodeScript("testdata/auth0-ai.mjs", "agent", testbed.AgentSecret, testbed.RefundArgs), "approve")
	wantFields(t, result, params{"error": ""})
	bed.Redeem(testbed.Field(result, "token"), testbed.RefundArgs).Want(200, "")
}
