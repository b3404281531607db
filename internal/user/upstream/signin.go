package upstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/client/rp"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"golang.org/x/oauth2"

	"github.com/argseal/argseal/internal/overload"
	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/tokens/jwt"
)

// signInWithin is how long a person has at the provider.
const signInWithin = 10 * time.Minute

// attempt is one sign-in. It is sealed in a cookie, so only the browser that
// began it can finish it, on any node.
type attempt struct {
	State    string    `json:"state"`
	Nonce    string    `json:"nonce"`
	Verifier string    `json:"verifier"`
	Began    time.Time `json:"began"`
}

// SignsIn reports whether people can sign in at the provider. p may be nil.
func (p *Provider) SignsIn() bool { return p != nil && p.settings.ClientID != "" }

// Begin starts a fresh sign-in, and returns the URL to send the browser to. The
// provider sends it back to route, a path from the issuer, which calls Finish.
func (p *Provider) Begin(w http.ResponseWriter, r *http.Request, route string) (string, error) {
	a := &attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Began: time.Now()}
	party, err := p.party(r.Context(), route, a)
	if err != nil {
		return "", err
	}
	plain, err := codec.Encode(a)
	if err != nil {
		return "", err
	}
	cookie := p.cookie(route)
	cookie.Value, cookie.MaxAge = base64.RawURLEncoding.EncodeToString(p.master.Seal(p.purpose(route), plain)), int(signInWithin.Seconds())
	http.SetCookie(w, cookie)
	return rp.AuthURL(a.State, party,
		rp.WithCodeChallenge(oidc.NewSHACodeChallenge(a.Verifier)), rp.WithPrompt(oidc.PromptLogin),
		rp.AuthURLOpt(rp.WithURLParam("nonce", a.Nonce)), rp.AuthURLOpt(rp.WithURLParam("max_age", "0")),
	), nil
}

// Finish returns who has just signed in. A sign-in that failed, was not fresh
// or was begun in another browser is a forbidden refusal.
func (p *Provider) Finish(w http.ResponseWriter, r *http.Request, route string) (*Identity, error) {
	ctx, query := r.Context(), r.URL.Query()
	a := p.attemptOf(r, route)
	if a == nil || query.Get("state") != a.State {
		return nil, refusal.New(refusal.Forbidden, "this sign-in took too long or was begun in another browser; start again")
	}
	spent := p.cookie(route)
	spent.MaxAge = -1
	http.SetCookie(w, spent)
	if query.Get("code") == "" || query.Has("iss") && query.Get("iss") != p.settings.Issuer {
		return nil, refusal.New(refusal.Forbidden, "%s did not sign you in; start again", p.Name)
	}
	party, err := p.party(ctx, route, a)
	if err != nil {
		return nil, err
	}
	tokens, err := rp.CodeExchange[*oidc.IDTokenClaims](ctx, query.Get("code"), party, rp.WithCodeVerifier(a.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode == string(refusal.InvalidGrant) || errors.Is(err, oidc.ErrNonceInvalid) {
		return nil, refusal.New(refusal.Forbidden, "this sign-in has been used or has run out; start again")
	}
	if err != nil {
		return nil, fmt.Errorf("finish a sign-in at %s; check upstream.client_id and client_secret: %w", p.settings.Issuer, err)
	}
	// A browser can strip prompt and max_age from the URL, so only auth_time shows that they were obeyed.
	if tokens.IDTokenClaims.GetAuthTime().Before(a.Began.Add(-jwt.Skew)) && !p.settings.AcceptSession {
		return nil, refusal.New(refusal.Forbidden, "%s did not confirm that you signed in just now; sign out there and start again, or ask an administrator for an invitation", p.Name)
	}
	return p.accountOf(ctx, party, tokens)
}

// accountOf asks userinfo for the address if the ID token has none, as
// providers that follow OpenID Connect Core §5.4 to the letter require.
func (p *Provider) accountOf(ctx context.Context, party rp.RelyingParty, tokens *oidc.Tokens[*oidc.IDTokenClaims]) (*Identity, error) {
	claims := account(tokens.IDTokenClaims.Claims)
	if claims.text("email") == "" && secure(party.UserinfoEndpoint()) == nil {
		info, err := rp.Userinfo[*oidc.UserInfo](ctx, tokens.AccessToken, oidc.BearerToken, tokens.IDTokenClaims.Subject, party)
		if err != nil {
			return nil, fmt.Errorf("read userinfo at %s: %w", p.settings.Issuer, err)
		}
		claims["email"], claims["email_verified"] = info.Email, bool(info.EmailVerified)
		claims["name"] = cmp.Or(claims.text("name"), info.Name)
	}
	return p.link(ctx, claims)
}

// party returns a relying party for one attempt. Sign-ins are rare, so each
// reads the provider's discovery document anew.
func (p *Provider) party(ctx context.Context, route string, a *attempt) (rp.RelyingParty, error) {
	if !p.SignsIn() {
		return nil, refusal.New(refusal.NotFound, "nobody signs in at an upstream provider here; an operator can set upstream.client_id")
	}
	if !overload.Park(ctx) {
		return nil, errBusy
	}
	party, err := rp.NewRelyingPartyOIDC(ctx, p.settings.Issuer, p.settings.ClientID, string(p.settings.ClientSecret), p.tenant.URL(route),
		[]string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile},
		rp.WithHTTPClient(p.http),
		rp.WithVerifierOpts(
			rp.WithNonce(func(context.Context) string { return a.Nonce }),
			func(verifier *rp.IDTokenVerifier) { verifier.KeySet = keySet{p} },
			rp.WithIssuedAtOffset(jwt.Skew), rp.WithSupportedSigningAlgorithms(jwt.AlgorithmNames()...),
		),
	)
	if err != nil {
		return nil, p.undiscovered(err)
	}
	endpoint := party.OAuthConfig().Endpoint
	return party, secure(endpoint.AuthURL, endpoint.TokenURL)
}

func (p *Provider) purpose(route string) string { return "upstream sign-in " + p.tenant.URL(route) }

// cookie is named for its route, since tenants may share a host. On https no
// other host can set it.
func (p *Provider) cookie(route string) *http.Cookie {
	name := fmt.Sprintf("argseal_upstream_%x", p.master.MAC(p.purpose(route), nil)[:4])
	https := p.tenant.IssuerURL.Scheme == "https"
	if https {
		name = "__Host-" + name
	}
	return &http.Cookie{Name: name, Path: "/", HttpOnly: true, Secure: https, SameSite: http.SameSiteLaxMode}
}

// attemptOf returns the browser's attempt if it is in time, or nil.
func (p *Provider) attemptOf(r *http.Request, route string) *attempt {
	cookie, err := r.Cookie(p.cookie(route).Name)
	if err != nil {
		return nil
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	plain, err := p.master.Open(p.purpose(route), sealed)
	if err != nil {
		return nil
	}
	a, err := codec.Decode[attempt](plain)
	if err != nil || time.Since(a.Began) > signInWithin {
		return nil
	}
	return a
}

// keySet has the relying party check ID tokens with the provider's cached keys,
// in place of a fetcher of its own.
type keySet struct{ keys jwt.Keys }

func (k keySet) VerifySignature(ctx context.Context, jws *jose.JSONWebSignature) ([]byte, error) {
	compact, err := jws.CompactSerialize()
	if err != nil {
		return nil, err
	}
	token, err := jwt.Parse(compact)
	if err != nil {
		return nil, fmt.Errorf("the ID token %w", err)
	}
	if signed, err := k.keys.Signed(ctx, token); !signed {
		return nil, cmp.Or(err, errors.New("the ID token is not signed by a key of its issuer"))
	}
	return jws.UnsafePayloadWithoutVerification(), nil
}
