package tenant_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/server/tenant"
	"github.com/argseal/argseal/internal/testbed/keys"
)

func TestAFaultInAClientNamesItsLineKeyAndFix(t *testing.T) {
	key := keys.EC()
	jwks, thumbprint := "jwks: "+keys.Set(key), "{thumbprints: '"+keys.Digest(nil)+"'}"
	for _, c := range []struct{ client, key, says string }{
		{"name: No credential", "secret", "set secret, jwks"},
		{"secret: 'sha256:abc'", "secret", "64 hex digits"},
		{"secret: '$2b$10$abcdefghijklmnopqrstuv'", "secret", "argseal clients secret"},
		{jwks + ", second_secret: s", "second_secret", "rename it"},
		{"jwks: {keys: [" + key.PrivateJWK() + "]}", "jwks", "only the public half"},
		{"jwks: " + keys.Set(keys.RSA(1024)), "jwks", "1024 bits"},
		{"jwks: " + key.PrivateJWK(), "jwks", "{keys: ["},
		{`jwks: '{"keys":[],}'`, "jwks", "not valid JSON at byte"},
		{jwks + ", jwks_uri: 'https://example.com/keys'", "jwks_uri", "remove one"},
		{"jwks_uri: 'https://10.0.0.1/keys'", "jwks_uri", "outbound"},
		{"secret: s, delivery: ping", "notification_endpoint", "is required"},
		{"secret: s, delivery: ping, notification_endpoint: 'http://example.com'", "notification_endpoint", "https"},
		{"secret: s, notification_endpoint: 'https://example.com'", "notification_endpoint", "delivery: ping"},
		{"secret: s, delivery: mail", "delivery", "poll, ping, push"},
		{"secret: s, long_poll: 1m", "long_poll", "25s"},
		{"secret: s, signing_alg: HS256", "signing_alg", "ES256, PS256, RS256"},
		{"secret: s, scopes: 'openid, email'", "scopes", "write a list"},
		{"secret: s, request_signing_alg: ES256", "jwks", "signed requests"},
		{"secret: s, auth_method: private_key_jwt", "auth_method", "add its"},
		{"certificate: {subject: CN=agent}", "certificate", "ca_file with one of"},
		{"certificate: {ca_file: nosuch.pem, subject: CN=agent}", "certificate.ca_file", "check the path"},
		{"certificate: {ca_file: argseal.yaml, subject: CN=agent}", "certificate.ca_file", "PEM"},
		{jwks + ", profile: fapi-ciba, secret: s", "secret", "not allowed"},
		{jwks + ", profile: fapi-ciba, signing_alg: RS256", "signing_alg", "ES256, PS256"},
		{jwks + ", profile: fapi-ciba, delivery: push, notification_endpoint: 'https://example.com'", "delivery", "poll or ping"},
		{"certificate: " + thumbprint + ", profile: fapi-ciba", "jwks", "signed requests"},
	} {
		file := filepath.Join(t.TempDir(), "argseal.yaml")
		text := "issuer: https://approvals.example.com\ntrusted_proxies: 192.0.2.1\nclient_certificate_header: Client-Cert\nclients: [{id: agent, " + c.client + "}]\n"
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := tenant.Check(file)
		faults := config.FaultsOf(err)
		if len(faults) != 1 || faults[0].Line != 4 || faults[0].Key != "clients[0]."+c.key || !strings.Contains(faults[0].Problem, c.says) {
			t.Errorf("%.60s: want one fault at %s that says %q, got:\n%v", c.client, c.key, c.says, err)
		}
	}
}
