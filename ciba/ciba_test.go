package ciba_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/client/rp"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/argseal/argseal/ciba"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/keys"
	"github.com/argseal/argseal/tokens"
)

const secret = "sample-provider-secret"

// sampleStorage is the library's sample, with clients that have CIBA's grant.
type sampleStorage struct {
	*storage.Storage
	key  keys.Key
	down atomic.Bool
	// failure, if set, is what looking up any client gives.
	failure       atomic.Pointer[error]
	secretChanged atomic.Bool
}

type cibaClient struct {
	op.Client
	method oidc.AuthMethod
}

func (cibaClient) GrantTypes() []oidc.GrantType  { return []oidc.GrantType{ciba.GrantType} }
func (c cibaClient) AuthMethod() oidc.AuthMethod { return c.method }

func (s *sampleStorage) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	if s.down.Load() {
		return nil, oidc.ErrServerError()
	}
	if failure := s.failure.Load(); failure != nil {
		return nil, *failure
	}
	client, err := s.Storage.GetClientByClientID(ctx, id)
	if method := map[string]oidc.AuthMethod{"granted": oidc.AuthMethodBasic, "public": oidc.AuthMethodNone, "signer": oidc.AuthMethodPrivateKeyJWT}[id]; method != "" {
		client = cibaClient{client, method}
	}
	return client, err
}

func (s *sampleStorage) AuthorizeClientIDSecret(ctx context.Context, id, secret string) error {
	if s.secretChanged.Load() {
		secret = "the one before"
	}
	return s.Storage.AuthorizeClientIDSecret(ctx, id, secret)
}

func (s *sampleStorage) GetKeyByIDAndClientID(context.Context, string, string) (*jose.JSONWebKey, error) {
	return new(s.key.Public()), nil
}

type rig struct {
	*testbed.Bed
	storage  *sampleStorage
	provider op.OpenIDProvider
	options  ciba.Options
	disabled atomic.Bool
}

// newRig uses a stopped bed for its config and its clients, and serves the wrapped provider in its place.
func newRig(t *testing.T, options ...op.Option) *rig {
	r := &rig{Bed: testbed.Start(t, testbed.Options{Stopped: true, Binary: "unused"})}
	users := storage.NewUserStore(r.Issuer)
	clients := map[string]*storage.Client{}
	for _, id := range []string{"agent", "granted", "public", "signer", "web"} {
		clients[id] = storage.WebClient(id, secret)
	}
	r.storage = &sampleStorage{Storage: storage.NewStorageWithClients(users, clients), key: keys.EC()}
	var err error
	r.provider, err = op.NewProvider(&op.Config{}, r.storage, op.StaticIssuer(r.Issuer), append(options, op.WithAllowInsecure())...)
	if err != nil {
		t.Fatal(err)
	}
	r.options = ciba.Options{
		ConfigFile: r.Write("inside.yaml", fmt.Sprintf(`
issuer: %s
clients: [{id: agent, auth_method: provider, tools: "*", redeems: "*"}]
channels: {webhook: {url: %q, secret: %q}}
tools: {refund: {tier: tap}, get_order: {tier: none}}`, r.Issuer, r.Hook.URL, testbed.HookSecret)),
		Log: slog.New(slog.DiscardHandler),
		User: func(_ context.Context, hint string) (*oidc.UserInfo, error) {
			user := cmp.Or(users.GetUserByID(hint), users.GetUserByUsername(hint))
			if user == nil || r.disabled.Load() {
				return nil, nil
			}
			return &oidc.UserInfo{Subject: user.ID, UserInfoProfile: oidc.UserInfoProfile{Name: "Sample User"}, UserInfoEmail: oidc.UserInfoEmail{Email: "unverified@example.com"}}, nil
		},
	}
	return r
}

func serve(t *testing.T, options ...op.Option) *rig {
	t.Parallel()
	r := newRig(t, options...)
	wrapped, err := ciba.Wrap(t.Context(), r.provider, r.options)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", r.Nodes[0].Address)
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: wrapped}}
	server.Start()
	t.Cleanup(func() {
		server.Close()
		if err := wrapped.Close(); err != nil {
			t.Error(err)
		}
	})
	r.Agent = r.Client("agent", secret)
	return r
}

func request(scope string) testbed.Params {
	return testbed.Params{"scope": scope, "login_hint": "test-user2"}
}

func TestTheProvidersClientsUsersAndKeysAreUsed(t *testing.T) {
	r := serve(t)
	answer := r.Agent.Ask(request("openid profile email "+storage.CustomScope)).Approve().Poll().Want(200, "")
	token := answer.Field("access_token")

	party, err := rp.NewRelyingPartyOIDC(t.Context(), r.Issuer, "agent", secret, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	id, err := rp.VerifyIDToken[*oidc.IDTokenClaims](t.Context(), answer.Field("id_token"), party.IDTokenVerifier())
	if err != nil || id.Subject != "id2" {
		t.Fatalf("by the provider's own keys, the ID token is %+v, %v", id, err)
	}
	if info := r.Anyone().With("Authorization", "Bearer "+token).Get("/userinfo").Want(200, ""); info.Body != `{"sub":"id2","name":"Sample User"}` {
		t.Errorf("userinfo is %s", info.Body)
	}
	if seen := r.Agent.Form("/oauth/introspect", url.Values{"token": {token}}); seen.Field("tool") != "refund" {
		t.Errorf("introspection gives %s", seen.Body)
	}
	redeem := func() *testbed.Reply {
		return r.Agent.JSON("/redeem", `{"token":%q,"sub":"id2","tool":"refund","args":%s}`, token, testbed.RefundArgs)
	}
	redeem().Want(200, "")
	redeem().Want(409, "already_redeemed")

	r.Agent.Form("/bc-authorize", testbed.Request(request("openid nosuch"))).Want(400, "invalid_scope")
	flow := r.Agent.Ask(testbed.Params{"scope": "openid", "login_hint": "id1"}).Approve()
	r.disabled.Store(true)
	flow.Poll().Want(400, "invalid_grant")
}

func TestOnlyAConfidentialClientWithTheGrantOrAnEntryMayAsk(t *testing.T) {
	r := serve(t)
	form := func() url.Values {
		return testbed.Request(testbed.Params{"scope": "openid", "login_hint": "id1", "authorization_details": ""})
	}
	r.Client("granted", secret).Form("/bc-authorize", form()).Want(200, "")
	for id, secret := range map[string]string{"granted": "wrong", "web": secret, "public": secret, "signer": secret, "nosuch": secret} {
		r.Client(id, secret).Form("/bc-authorize", form()).Want(401, "invalid_client")
	}
	for id, status := range map[string]int{"signer": 200, "granted": 401} {
		asserted := form()
		asserted.Set("client_assertion_type", oidc.ClientAssertionTypeJWTAssertion)
		asserted.Set("client_assertion", r.storage.key.Sign(keys.Fresh(id, r.Issuer).With(keys.Claims{"sub": id})))
		if reply := r.Anyone().Form("/bc-authorize", asserted); reply.Status != status {
			t.Errorf("an assertion of %s got %d %s", id, reply.Status, reply.Body)
		}
	}
	r.storage.down.Store(true)
	r.Agent.Form("/bc-authorize", form()).Want(503, "temporarily_unavailable")
}

func TestTheProvidersOwnGrantsGoOnAndItsDiscoveryGrows(t *testing.T) {
	r := serve(t)
	document := r.Anyone().Get("/.well-known/openid-configuration").Want(200, "")
	if grants := document.Field("grant_types_supported"); !strings.Contains(grants, "authorization_code") || !strings.Contains(grants, string(ciba.GrantType)) ||
		document.Field("backchannel_authentication_endpoint") != r.Issuer+"/bc-authorize" || document.Field("jwks_uri") != r.Issuer+"/keys" {
		t.Errorf("discovery is %s", document.Body)
	}

	const callback = "http://localhost:9999/auth/callback"
	login := r.Anyone().Get("/authorize?" + url.Values{"client_id": {"web"}, "response_type": {"code"}, "scope": {"openid"}, "redirect_uri": {callback}}.Encode())
	_, id, _ := strings.Cut(login.Header.Get("Location"), "authRequestID=")
	if err := r.storage.CheckUsernamePassword("test-user2", "verysecure", id); err != nil {
		t.Fatalf("%v after %d %s", err, login.Status, login.Body)
	}
	back, err := url.Parse(r.Anyone().Get("/authorize/callback?id=" + id).Header.Get("Location"))
	if err != nil {
		t.Fatal(err)
	}
	web := r.Client("web", secret)
	theirs := web.Form("/oauth/token", url.Values{"grant_type": {"authorization_code"}, "code": {back.Query().Get("code")}, "redirect_uri": {callback}}).
		Want(200, "").Field("access_token")
	holder := r.Anyone().With("Authorization", "Bearer "+theirs)
	if info, seen := holder.Get("/userinfo"), web.Form("/oauth/introspect", url.Values{"token": {theirs}}); info.Field("sub") != "id2" || seen.Field("active") != "true" {
		t.Errorf("the provider's own token gives %s and %s", info.Body, seen.Body)
	}
	holder.Get("/approvals?login_hint=id1").Want(401, "invalid_client")

	ours := r.Agent.Form("/oauth/token", url.Values{"grant_type": {"client_credentials"}, "scope": {"argseal"}}).Want(200, "").Field("access_token")
	r.Anyone().With("Authorization", "Bearer "+ours).Get("/approvals?login_hint=id1").Want(200, "")
	r.storage.secretChanged.Store(true)
	r.Anyone().With("Authorization", "Bearer "+ours).Get("/approvals?login_hint=id1").Want(401, "invalid_client")
}

func TestWrapRefusesAConfigOfAnotherIssuer(t *testing.T) {
	r := newRig(t)
	r.options.ConfigFile = r.Write("other.yaml", "issuer: https://other.example.com")
	if _, err := ciba.Wrap(t.Context(), r.provider, r.options); err == nil || !strings.Contains(err.Error(), r.Issuer) {
		t.Errorf("got %v", err)
	}
}

func TestATokenThatNobodySawDoesNotVerifyWithTheProvidersKeys(t *testing.T) {
	for _, route := range []string{"keys", ".well-known/jwks.json"} {
		t.Run(route, func(t *testing.T) {
			r := serve(t, op.WithCustomKeysEndpoint(op.NewEndpoint(route)))
			verify := func(token, route string) error {
				var set jose.JSONWebKeySet
				if err := json.Unmarshal([]byte(r.Anyone().Get("/"+route).Want(200, "").Body), &set); err != nil {
					t.Fatal(err)
				}
				_, err := tokens.Verify(token, r.Issuer, set)
				return err
			}
			approved := r.Agent.Ask(request("openid")).Approve().Poll().Want(200, "").Field("access_token")
			unseen := r.Agent.JSON("/gate", `{"login_hint":"id2","tool":"get_order","args":{}}`).Want(200, "").Field("access_token")
			if err := errors.Join(verify(approved, route), verify(unseen, ".well-known/argseal-jwks.json")); err != nil {
				t.Error(err)
			}
			if err := verify(unseen, route); !errors.Is(err, tokens.ErrUnknownKey) {
				t.Errorf("with the provider's keys, a token of tier none gives %v", err)
			}
			r.Agent.JSON("/redeem", `{"token":%q,"sub":"id2","tool":"get_order","args":{}}`, unseen).Want(200, "")
		})
	}
}

func TestOnlyAPlainNotFoundCancelsAClientsApprovals(t *testing.T) {
	r := serve(t)
	for _, client := range []testbed.Client{r.Agent, r.Client("granted", secret)} {
		flow := client.Ask(testbed.Params{"scope": "openid", "login_hint": "id1", "authorization_details": ""})
		prompt := flow.Prompt()
		r.storage.failure.Store(new(errors.New("deadlock detected")))
		r.Anyone().Decide(prompt, "approve").Want(503, "temporarily_unavailable")
		flow.Poll().Want(503, "temporarily_unavailable")
		r.storage.failure.Store(nil)
		flow.Approve().Poll().Want(200, "")
	}

	flow := r.Agent.Ask(request("openid"))
	prompt := flow.Prompt()
	r.storage.failure.Store(new(fmt.Errorf("find the client: %w", sql.ErrNoRows)))
	r.Anyone().Decide(prompt, "approve")
	r.storage.failure.Store(nil)
	flow.Poll().Want(400, "invalid_grant")
}
