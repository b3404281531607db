package openid_test

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
)

// These cases follow the modules of the OpenID Foundation's FAPI-CIBA test plan,
// and are named after them. They are not that suite, and certify nothing.

// party is a FAPI client. Its fields can be changed on a copy, to misbehave.
type party struct {
	id string
	// key signs requests, and assertionKey, if set, client assertions.
	key, assertionKey keys.Key
	http              testbed.Client
}

// trial is one case under one variant: two clients of the same kind.
type trial struct {
	*testing.T
	bed         *testbed.Bed
	endpoint    *receiver
	ping        bool
	first, next party
	// notify is this trial's client_notification_token.
	notify string
}

func (x *trial) post(p party, route string, form url.Values) *testbed.Reply {
	form.Set("client_id", p.id)
	if p.assertionKey.Private != nil {
		asserted(form, p.assertionKey.Sign(assertionClaims(x.bed, p.id).With(keys.Claims{"aud": x.bed.Issuer + route})))
	}
	return p.http.Form(route, form)
}

func (x *trial) claims(changes keys.Claims) keys.Claims {
	return keys.Fresh(x.first.id, x.bed.Issuer).With(keys.Claims{
		"scope": "openid profile", "login_hint": "u1", "binding_message": "1234", "client_notification_token": x.notify,
	}).With(changes)
}

func (x *trial) send(p party, request string) *testbed.Reply {
	return x.post(p, "/bc-authorize", url.Values{"request": {request}})
}

func (x *trial) request(changes keys.Claims) *testbed.Reply {
	return x.send(x.first, x.first.key.Sign(x.claims(changes)))
}

func (x *trial) ask(changes keys.Claims) *testbed.Reply {
	return answers(x.T, x.request(changes), 200, "")
}

func (x *trial) poll(p party, ack *testbed.Reply) *testbed.Reply {
	return x.post(p, "/oauth/token", url.Values{"grant_type": {cibaGrant}, "auth_req_id": {ack.Field("auth_req_id")}})
}

func (x *trial) decide(ack *testbed.Reply, decision string) *testbed.Reply {
	answers(x.T, x.bed.Anyone().Decide(x.bed.Hook.Prompt(ack.Field("approval_id")), decision), 200, "")
	if x.ping {
		same(x.T, "the ping", testbed.Field(x.endpoint.await(x.T, x.notify, 1), "auth_req_id"), ack.Field("auth_req_id"))
	}
	return ack
}

func (x *trial) complete(changes keys.Claims) *testbed.Reply {
	return answers(x.T, x.poll(x.first, x.decide(x.ask(changes), "approve")), 200, "")
}

type module struct {
	name string
	// only is part of the name of the variants that the module applies to.
	only string
	run  func(x *trial)
}

func succeeds(name string, changes keys.Claims) module {
	return module{name, "", func(x *trial) { x.complete(changes) }}
}

func badRequest(name string, request func(x *trial) string) module {
	return module{name, "", func(x *trial) { answers(x.T, x.send(x.first, request(x)), 400, "invalid_request") }}
}

func badClaims(name string, changes keys.Claims) module {
	return badRequest(name, func(x *trial) string { return x.first.key.Sign(x.claims(changes)) })
}

// badClient is a module for each endpoint. The refusal spends nothing.
func badClient(name, only string, spoil func(x *trial, p *party)) []module {
	spoilt := func(x *trial) party {
		p := x.first
		spoil(x, &p)
		return p
	}
	return []module{
		{"Backchannel" + name, only, func(x *trial) {
			answers(x.T, x.send(spoilt(x), x.first.key.Sign(x.claims(nil))), 401, "invalid_client")
		}},
		{"Token" + name, only, func(x *trial) {
			ack := x.decide(x.ask(nil), "approve")
			answers(x.T, x.poll(spoilt(x), ack), 401, "invalid_client")
			answers(x.T, x.poll(x.first, ack), 200, "")
		}},
	}
}

// pingReply is a module in which the endpoint answers oddly, and is called only once.
func pingReply(name string, status int) module {
	return module{name, "ping", func(x *trial) {
		x.endpoint.replyTo(x.notify, func(w http.ResponseWriter, _ int) {
			// The receiver fails the test if this path is ever requested.
			w.Header().Set("Location", "/redirected")
			w.WriteHeader(status)
			fmt.Fprint(w, "a body to ignore")
		})
		id := testbed.Field(testbed.Claims(x.complete(nil).Field("access_token")), "approval_id")
		if status != http.StatusOK {
			awaitLastCallback(x.T, x.bed, id)
		}
		if calls := len(x.endpoint.calls(x.notify)); calls != 1 {
			x.Errorf("the endpoint was called %d times", calls)
		}
	}}
}

func flowModules() []module {
	return []module{
		{"DiscoveryEndpointVerification", "", func(x *trial) {
			wantFields(x.T, x.bed.Anyone().Get("/.well-known/openid-configuration").Body, params{
				"issuer": x.bed.Issuer, "backchannel_authentication_endpoint": x.bed.Issuer + "/bc-authorize", "grant_types_supported.0": cibaGrant,
				"backchannel_token_delivery_modes_supported.0": "poll", "tls_client_certificate_bound_access_tokens": "true",
				"backchannel_authentication_request_signing_alg_values_supported": `["ES256","PS256","RS256"]`,
				"id_token_signing_alg_values_supported":                           `["ES256","PS256"]`,
				"token_endpoint_auth_methods_supported.3":                         "tls_client_auth",
			})
		}},
		{"BaseFlow", "", func(x *trial) {
			ack := x.ask(keys.Claims{"acr_values": "urn:argseal:tap"})
			answers(x.T, x.poll(x.first, ack), 400, "authorization_pending")
			answer := answers(x.T, x.poll(x.first, x.decide(ack, "approve")), 200, "")
			wantFields(x.T, testbed.Claims(answer.Field("id_token")), params{"aud": x.first.id, "sub": "u1", "acr": "urn:argseal:tap"})
			const interaction = "c770aef3-6784-41f7-8e0e-ff5f97bddb3a"
			resource := func(client testbed.Client) *testbed.Reply {
				return client.With("Authorization", "Bearer "+answer.Field("access_token")).With("X-Fapi-Interaction-Id", interaction).Get("/userinfo")
			}
			same(x.T, "the interaction id", answers(x.T, resource(x.first.http), 200, "").Header.Get("X-Fapi-Interaction-Id"), interaction)
			answers(x.T, resource(x.next.http), 401, "invalid_token")
			answers(x.T, resource(x.bed.Anyone()), 401, "invalid_token")
			answers(x.T, x.poll(x.first, ack), 400, "invalid_grant")
		}},
		succeeds("BindingMessageSucceeds", keys.Claims{"binding_message": "Pay 20 EUR to Bob"}),
		succeeds("OtherScopeOrder", keys.Claims{"scope": "profile openid"}),
		succeeds("RequestedExpiryAsString", keys.Claims{"requested_expiry": "300"}),
		{"UserRejectsAuthentication", "", func(x *trial) {
			answers(x.T, x.poll(x.first, x.decide(x.ask(nil), "deny")), 400, "access_denied")
		}},
		{"AuthReqIdExpired", "", func(x *trial) {
			ack := x.ask(keys.Claims{"requested_expiry": 1})
			answers(x.T, x.poll(x.first.waiting(), ack), 400, "expired_token")
		}},
		{"MultipleCallToTokenEndpoint", "", func(x *trial) {
			ack := x.ask(nil)
			answers(x.T, x.poll(x.first, ack), 400, "authorization_pending")
			for range 5 {
				answers(x.T, x.poll(x.first, ack), 400, "slow_down")
			}
			answers(x.T, x.poll(x.first, x.decide(ack, "approve")), 200, "")
		}},
		{"PotentiallyBadBindingMessage", "", func(x *trial) {
			const message = "1234 👍🏿 品川 <b>Überweisung</b> "
			answers(x.T, x.request(keys.Claims{"binding_message": strings.Repeat(message, 20)}), 400, "invalid_binding_message")
			prompt := x.bed.Hook.Prompt(x.ask(keys.Claims{"binding_message": message + "."}).Field("approval_id"))
			if page := x.bed.Anyone().Get(prompt.URL).Body; !strings.Contains(page, "1234 👍🏿 品川 &lt;b&gt;Überweisung") {
				x.Errorf("the card does not show the message as text:\n%s", page)
			}
		}},
		{"WrongAuthenticationRequestId", "", func(x *trial) {
			ack := x.decide(x.ask(nil), "approve")
			answers(x.T, x.poll(x.next, ack), 400, "invalid_grant")
			answers(x.T, x.poll(x.first, ack), 200, "")
		}},
		{"MTLSHolderOfKeyRequired", "", func(x *trial) {
			bare := x.first
			bare.http = x.bed.Anyone()
			if reply := x.poll(bare, x.decide(x.ask(nil), "approve")); reply.Status != 400 && reply.Status != 401 {
				x.Errorf("with no certificate: %d %s", reply.Status, reply.Body)
			}
		}},
		{"RefreshToken", "", func(x *trial) { same(x.T, "refresh_token", x.complete(nil).Field("refresh_token"), "") }},
		pingReply("PingReturnsABody", http.StatusOK),
		pingReply("PingReturns401AndRequireServerDoesNotRetry", http.StatusUnauthorized),
		pingReply("PingReturns403", http.StatusForbidden),
		pingReply("PingRedirectRequest", http.StatusTemporaryRedirect),
	}
}

func (p party) waiting() party {
	p.http = p.http.With("Prefer", "wait=25")
	return p
}

func requestModules() []module {
	modules := []module{
		badClaims("BadAud", keys.Claims{"aud": "https://example.com"}),
		badClaims("BadIss", keys.Claims{"iss": "someone-else"}),
		badClaims("ExpiredExp", keys.Claims{"nbf": keys.In(-20 * time.Minute), "exp": keys.In(-10 * time.Minute)}),
		badClaims("ExpIs70MinutesInFuture", keys.Claims{"exp": keys.In(70 * time.Minute)}),
		badClaims("NbfIs10MinutesInFuture", keys.Claims{"nbf": keys.In(10 * time.Minute), "exp": keys.In(15 * time.Minute)}),
		badClaims("NbfIs70MinutesInPast", keys.Claims{"nbf": keys.In(-70 * time.Minute)}),
		badRequest("MultipleHints", func(x *trial) string {
			hint := x.first.key.Sign(keys.Fresh(x.first.id, x.bed.Issuer).With(keys.Claims{"sub": "u1"}))
			return x.first.key.Sign(x.claims(keys.Claims{"login_hint_token": hint}))
		}),
		badClaims("WithoutBindingMessage", keys.Claims{"binding_message": nil}),
		badRequest("AlgorithmIsNone", func(x *trial) string { return keys.Unsigned(x.claims(nil)) }),
		badRequest("AlgorithmIsRS256", func(x *trial) string { return x.first.key.As(jose.RS256).Sign(x.claims(nil)) }),
		badRequest("SignedByOtherClient", func(x *trial) string { return x.next.key.Sign(x.claims(nil)) }),
		badRequest("AlgorithmIsBad", func(x *trial) string {
			good, other := x.first.key.Sign(x.claims(nil)), x.first.key.Sign(x.claims(nil))
			return good[:strings.LastIndex(good, ".")] + other[strings.LastIndex(other, "."):]
		}),
		{"WithoutRequest", "", func(x *trial) {
			form := testbed.Request(plain(params{"client_notification_token": x.notify}))
			answers(x.T, x.post(x.first, "/bc-authorize", form), 400, "invalid_request")
		}},
	}
	for _, claim := range []string{"Aud", "Iss", "Exp", "Iat", "Nbf", "Jti"} {
		modules = append(modules, badClaims("Missing"+claim, keys.Claims{strings.ToLower(claim): nil}))
	}
	return modules
}

func clientModules() []module {
	withAssertion := func(x *trial, id string) *testbed.Reply {
		form := url.Values{"client_id": {id}, "request": {x.first.key.Sign(x.claims(nil))}}
		if x.first.assertionKey.Private != nil {
			asserted(form, x.first.key.Sign(assertionClaims(x.bed, x.first.id)))
		}
		return x.first.http.Form("/bc-authorize", form)
	}
	return slices.Concat(
		badClient("WrongClientId", "", func(x *trial, p *party) { p.id = x.next.id }),
		badClient("WithoutClientAssertion", "jwt", func(_ *trial, p *party) { p.assertionKey = keys.Key{} }),
		badClient("ClientAssertionIsRS256", "jwt", func(_ *trial, p *party) { p.assertionKey = p.key.As(jose.RS256) }),
		[]module{
			{"DifferentClientIdAndIssuer", "", func(x *trial) { answers(x.T, withAssertion(x, x.next.id), 401, "invalid_client") }},
			{"ClientAssertionWithIssAud", "jwt", func(x *trial) { answers(x.T, withAssertion(x, x.first.id), 200, "") }},
		},
	)
}

func TestFAPICIBAConformance(t *testing.T) {
	t.Parallel()
	endpoint, authority := newReceiver(t), keys.Certificate("authority", nil)
	signers := []keys.Key{keys.RSA(2048), keys.EC()}
	variants := []string{"jwt-poll", "jwt-ping", "mtls-poll", "mtls-ping"}
	config := "interval: 60s\nclients:\n"
	for _, variant := range variants {
		for i, key := range signers {
			config += fmt.Sprintf("  - {id: %s-%d, profile: fapi-ciba, scopes: profile, signing_alg: %s, jwks: %s", variant, i, key.Alg, keys.Set(key))
			if strings.Contains(variant, "mtls") {
				config += fmt.Sprintf(", auth_method: tls_client_auth, certificate: {ca_file: ca.pem, dns_name: party%d.example.com}", i)
			}
			if strings.Contains(variant, "ping") {
				config += fmt.Sprintf(", delivery: ping, notification_endpoint: %q", endpoint.url)
			}
			config += "}\n"
		}
	}
	bed := testbed.Start(t, testbed.Options{TLS: true, Config: config, Files: map[string]string{"ca.pem": keys.PEM(authority)}})
	w := newWallet(bed)

	for _, variant := range variants {
		var parties [2]party
		for i, key := range signers {
			parties[i] = party{id: fmt.Sprintf("%s-%d", variant, i), key: key, http: w.present(bed.Anyone(), keys.Certificate(fmt.Sprint("party", i), authority))}
			if strings.Contains(variant, "jwt") {
				parties[i].assertionKey = key
			}
		}
		for _, m := range slices.Concat(flowModules(), requestModules(), clientModules()) {
			if strings.Contains(variant, m.only) {
				t.Run(variant+"/"+m.name, func(t *testing.T) {
					m.run(&trial{t, bed, endpoint, strings.Contains(variant, "ping"), parties[0], parties[1], rand.Text()})
				})
			}
		}
	}

	t.Run("TLS", func(t *testing.T) {
		for name, c := range map[string]struct {
			version, suite uint16
			good           bool
		}{
			"1.3":             {tls.VersionTLS13, 0, true},
			"1.2 with GCM":    {tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, true},
			"1.2 with CBC":    {tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, false},
			"1.2 with ChaCha": {tls.VersionTLS12, tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, false},
			"1.1":             {tls.VersionTLS11, tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, false},
		} {
			conn, err := tls.Dial("tcp", bed.Nodes[0].Address, &tls.Config{
				RootCAs: w.base.TLSClientConfig.RootCAs, MinVersion: c.version, MaxVersion: c.version, CipherSuites: []uint16{c.suite},
			})
			if (err == nil) != c.good {
				t.Errorf("TLS %s: %v", name, err)
			}
			if err == nil {
				_ = conn.Close()
			}
		}
	})
}
