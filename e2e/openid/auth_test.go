package openid_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

func TestASecretWorksHoweverClientsSpellIt(t *testing.T) {
	const odd = "p+q/r=%41 s:t"
	bed := start(t, `clients:
  - {id: odd_id, secret: "`+odd+`"}
  - {id: basic, secret: `+secret+`, auth_method: client_secret_basic}
  - {id: off, secret: `+secret+`, disabled: true}`)
	basic := func(pair string) testbed.Client {
		return bed.Anyone().With("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	post := func(client testbed.Client, id, secret string) *testbed.Reply {
		return client.Form("/oauth/token", url.Values{"grant_type": {"client_credentials"}, "client_id": {id}, "client_secret": {secret}})
	}
	post(basic("odd_id:"+odd), "", "").Want(200, "")
	post(basic("odd%5Fid:"+url.QueryEscape(odd)), "odd_id", "").Want(200, "")
	post(bed.Anyone(), "odd_id", odd).Want(200, "")

	post(basic("odd_id:"+odd), "agent", "").Want(401, "invalid_client")
	post(basic("odd_id:"+odd), "odd_id", odd).Want(400, "invalid_request")
	post(basic("odd_id:"), "", "").Want(401, "invalid_client")
	post(bed.Anyone(), "odd_id", "").Want(401, "invalid_client")
	post(bed.Anyone(), "basic", secret).Want(401, "invalid_client")
	wrong := post(basic("odd_id:wrong"), "", "").Want(401, "invalid_client")
	if wrong.Header.Get("WWW-Authenticate") == "" {
		t.Error("a failed Basic has no challenge")
	}
	for _, id := range []string{"nosuch", "off"} {
		same(t, "the answer to "+id, post(bed.Anyone(), id, secret).Body, wrong.Body)
	}
}

func TestAHashedSecretAndASecondOneBothWork(t *testing.T) {
	bed := start(t, "")
	printed := regexp.MustCompile(`client: +(\S+)\n.*secret: (\S+)`).FindStringSubmatch(bed.MustRun("clients", "secret"))
	bed.Configure("clients: [{id: agent, second_secret: '" + printed[2] + "'}]")
	bed.Nodes[0].Restart()
	bed.Agent.Form("/oauth/token", credentialsGrant()).Want(200, "")
	bed.Client("agent", printed[1]).Form("/oauth/token", credentialsGrant()).Want(200, "")
	bed.Client("agent", printed[2]).Form("/oauth/token", credentialsGrant()).Want(401, "invalid_client")
}

func TestGuessingIsThrottledAndNeverLocksOutTheRightSecret(t *testing.T) {
	bed := start(t, "")
	guesser := bed.Client("agent", "a-wrong-guess")
	guesser.Get("/approvals?login_hint=u1").Want(401, "invalid_client")
	var throttled *testbed.Reply
	testbed.Eventually(t, "the throttle", func() bool {
		throttled = guesser.Form("/oauth/token", credentialsGrant())
		return throttled.Status != 401
	})
	if throttled.Want(429, "too_many_requests").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	// The same address and id, and a client that has never been seen before.
	bed.Ask(nil).Poll().Want(400, "authorization_pending")
}

func TestAClientTokenOpensTheJSONRoutesOnly(t *testing.T) {
	bed := start(t, "")
	token := bed.Agent.Form("/oauth/token", credentialsGrant()).Want(200, "").Field("access_token")
	const route = "/approvals?login_hint=u1"
	bearer(bed, token).Get(route).Want(200, "")
	bearer(bed, token).Form("/bc-authorize", testbed.Request(nil)).Want(401, "invalid_client")
	bearer(bed, token).Get("/userinfo").Want(401, "invalid_token")
	bed.Redeem(token, testbed.RefundArgs).Want(400, "invalid_token")
	same(t, "active", introspect(bed.Agent, token).Field("active"), "false")

	data, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, "asc1_"))
	forged := "asc1_" + base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(data), `"agent"`, `"payments"`, 1)))
	answer := bed.Ask(nil).Approve().Poll().Want(200, "")
	for _, other := range []string{forged, answer.Field("access_token"), answer.Field("id_token")} {
		bearer(bed, other).Get(route).Want(401, "invalid_client")
	}

	bed.Executor.Form("/oauth/revoke", url.Values{"token": {token}}).Want(200, "")
	bearer(bed, token).Get(route).Want(200, "")
	bed.Agent.Form("/oauth/revoke", url.Values{"token": {token}}).Want(200, "")
	bearer(bed, token).Get(route).Want(401, "invalid_client")
}

func TestAClientAssertionIsCheckedAndWorksOnceOnAnyNode(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		key := keys.EC()
		bed := testbed.Start(t, testbed.Options{Store: store, Nodes: 2, Config: fmt.Sprintf(
			"clients: [{id: signer, jwks: %s}, {id: strict, jwks: %[1]s, strict_audience: true}]", keys.Set(key))})
		send := func(node int, assertion string) *testbed.Reply {
			return bed.Anyone().On(bed.Nodes[node]).Form("/oauth/token", asserted(credentialsGrant(), assertion))
		}
		for name, c := range map[string]struct {
			client  string
			changes keys.Claims
			good    bool
		}{
			"for the issuer":             {"signer", nil, true},
			"for the token endpoint":     {"signer", keys.Claims{"aud": []string{bed.Issuer + "/oauth/token"}}, true},
			"for the backchannel":        {"signer", keys.Claims{"aud": bed.Issuer + "/bc-authorize"}, true},
			"strictly for the issuer":    {"strict", nil, true},
			"strictly, for an endpoint":  {"strict", keys.Claims{"aud": bed.Issuer + "/oauth/token"}, false},
			"strictly, for two":          {"strict", keys.Claims{"aud": []string{bed.Issuer, "https://example.com"}}, false},
			"for another server":         {"signer", keys.Claims{"aud": "https://example.com"}, false},
			"about someone else":         {"signer", keys.Claims{"sub": "agent"}, false},
			"from a client with no keys": {"agent", nil, false},
			"expired":                    {"signer", keys.Claims{"exp": keys.In(-time.Minute)}, false},
			"good for a day":             {"signer", keys.Claims{"exp": keys.In(24 * time.Hour)}, false},
			"with no exp":                {"signer", keys.Claims{"exp": nil}, false},
			"with no jti":                {"signer", keys.Claims{"jti": nil}, false},
		} {
			if reply := send(0, key.Sign(assertionClaims(bed, c.client).With(c.changes))); c.good && reply.Status != 200 || !c.good && reply.Status != 401 {
				t.Errorf("an assertion %s got %d %s", name, reply.Status, reply.Body)
			}
		}
		stranger := keys.EC()
		stranger.ID = key.ID
		send(0, stranger.Sign(assertionClaims(bed, "signer"))).Want(401, "invalid_client")
		send(0, keys.Unsigned(assertionClaims(bed, "signer"))).Want(401, "invalid_client")

		once := key.Sign(assertionClaims(bed, "signer"))
		if got := atOnce(20, func(i int) *testbed.Reply { return send(i%2, once) }); len(got) != 1 {
			t.Errorf("one assertion was accepted %d times", len(got))
		}
	})
}

func TestKeysAtAJWKSURIAreCachedAndRotate(t *testing.T) {
	var published atomic.Value
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = io.WriteString(w, published.Load().(string))
	}))
	t.Cleanup(server.Close)
	old, next := keys.EC(), keys.EC()
	published.Store(keys.Set(old))
	bed := start(t, "clients: [{id: signer, jwks_uri: '"+server.URL+"'}]")
	send := func(key keys.Key) *testbed.Reply {
		return bed.Anyone().Form("/oauth/token", asserted(credentialsGrant(), key.Sign(assertionClaims(bed, "signer"))))
	}
	for range 3 {
		send(old).Want(200, "")
	}
	if fetches.Load() != 1 {
		t.Errorf("the keys were fetched %d times, want 1", fetches.Load())
	}
	published.Store(keys.Set(next))
	send(next).Want(200, "")
	send(old).Want(401, "invalid_client")

	published.Store("<html>down for repairs</html>")
	send(keys.EC()).Want(503, "temporarily_unavailable")
	send(next).Want(200, "")
}

func TestMutualTLSAcceptsOnlyTheRegisteredCertificate(t *testing.T) {
	t.Parallel()
	authority, own := keys.Certificate("authority", nil), keys.Certificate("own", nil)
	issued := keys.Certificate("agent", authority, func(c *x509.Certificate) {
		c.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.com", Path: "/agent"}}
	})
	bed := testbed.Start(t, testbed.Options{TLS: true, Files: map[string]string{"ca.pem": keys.PEM(authority)}, Config: `clients:
  - {id: subject, certificate: {ca_file: ca.pem, subject: "CN=agent, O=Example"}}
  - {id: dns, certificate: {ca_file: ca.pem, dns_name: agent.example.com}}
  - {id: uri, certificate: {ca_file: ca.pem, uri: "spiffe://example.com/agent"}}
  - {id: pinned, certificate: {thumbprints: "` + keys.Digest(own.Leaf.Raw) + `"}}`})
	w := newWallet(bed)
	send := func(id string, certificate *tls.Certificate) *testbed.Reply {
		return w.present(bed.Anyone(), certificate).Form("/oauth/token", url.Values{"grant_type": {"client_credentials"}, "client_id": {id}})
	}
	send("pinned", own).Want(200, "")
	send("pinned", issued).Want(401, "invalid_client")
	send("agent", issued).Want(401, "invalid_client")
	for _, id := range []string{"subject", "dns", "uri"} {
		send(id, issued).Want(200, "")
		like := func(c *x509.Certificate) { c.URIs = issued.Leaf.URIs }
		for _, wrong := range []*tls.Certificate{
			keys.Certificate("neighbour", authority),
			keys.Certificate("agent", nil, like),
			keys.Certificate("agent", authority, like, func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Minute) }),
			keys.Certificate("agent", authority, like, func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth} }),
		} {
			send(id, wrong).Want(401, "invalid_client")
		}
	}
}

func TestACertificateInAHeaderCountsOnlyFromATrustedProxy(t *testing.T) {
	certificate := keys.Certificate("own", nil)
	config := "client_certificate_header: X-Client-Cert\nclients: [{id: pinned, certificate: {thumbprints: '" + keys.Digest(certificate.Leaf.Raw) + "'}}]\ntrusted_proxies: "
	bed := start(t, config+"[127.0.0.1]")
	send := func() *testbed.Reply {
		return bed.Anyone().With("X-Client-Cert", url.PathEscape(keys.PEM(certificate))).
			Form("/oauth/token", url.Values{"grant_type": {"client_credentials"}, "client_id": {"pinned"}})
	}
	send().Want(200, "")
	bed.Configure(config + "[192.0.2.1]")
	bed.Nodes[0].Restart()
	send().Want(401, "invalid_client")
}

func TestAClientTokenEndsWithItsSecret(t *testing.T) {
	bed := start(t, "")
	token := bed.Agent.Form("/oauth/token", credentialsGrant()).Want(200, "").Field("access_token")
	const route = "/approvals?login_hint=u1"
	bed.Configure("clients: [{id: agent, second_secret: " + secret + "}]")
	bed.Nodes[0].Restart()
	bearer(bed, token).Get(route).Want(200, "")
	bed.Configure("clients: [{id: agent, secret: " + secret + "}]")
	bed.Nodes[0].Restart()
	bearer(bed, token).Get(route).Want(401, "invalid_client")
}
