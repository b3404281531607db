package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
)

// Resource says where the gateway is served, and whose tokens it takes.
type Resource struct {
	// URL is the MCP endpoint as clients reach it, and the audience of their tokens.
	URL string
	// Issuer is the authorization server. Keys is its JWKS, if discovery does not name it.
	Issuer, Keys string
	// UserClaim is the claim that names the user. The default is sub.
	UserClaim string
}

var errKeysUnavailable = errors.New("the issuer's keys could not be fetched")

// secureURL parses a URL that tokens or keys travel to.
func secureURL(flag, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err == nil && u.Host != "" && u.User == nil && u.Fragment == "" {
		address, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback()) {
			return u, nil
		}
	}
	return nil, fmt.Errorf("%s must be an https URL, or http on loopback, with no password or fragment", flag)
}

// verifier checks bearer tokens.
type verifier struct {
	Resource
	keys oidc.KeySet
}

func newVerifier(ctx context.Context, resource Resource) (*verifier, error) {
	if _, err := secureURL("--issuer", resource.Issuer); err != nil {
		return nil, err
	}
	ctx = oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
	if resource.Keys == "" {
		var found oidc.ProviderConfig
		provider, err := oidc.NewProvider(ctx, resource.Issuer)
		if err == nil {
			err = provider.Claims(&found)
		}
		if err != nil {
			return nil, fmt.Errorf("read the issuer's discovery document: %w; check --issuer, or name its keys with --jwks", err)
		}
		resource.Keys = found.JWKSURL
	}
	if _, err := secureURL("--jwks", resource.Keys); err != nil {
		return nil, err
	}
	resource.UserClaim = cmp.Or(resource.UserClaim, "sub")
	return &verifier{resource, oidc.NewRemoteKeySet(ctx, resource.Keys)}, nil
}

// watchedKeys tells an outage from a bad signature, which the library's errors do only in words.
type watchedKeys struct {
	oidc.KeySet
	outage error
}

func (k *watchedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	if err != nil && strings.HasPrefix(err.Error(), "fetching keys") {
		k.outage = fmt.Errorf("%w: %w", errKeysUnavailable, err)
	}
	return payload, err
}

func (v *verifier) verify(ctx context.Context, bearer string) (*auth.TokenInfo, error) {
	keys := &watchedKeys{KeySet: v.keys}
	token, err := oidc.NewVerifier(v.Issuer, keys, &oidc.Config{ClientID: v.URL, SupportedSigningAlgs: []string{
		oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
	}}).Verify(ctx, bearer)
	var claims map[string]any
	if err != nil || token.Claims(&claims) != nil {
		return nil, cmp.Or(keys.outage, fmt.Errorf("the token must be an unexpired JWT from %s whose audience is %s", v.Issuer, v.URL))
	}
	user, _ := claims[v.UserClaim].(string)
	verified, stated := claims[v.UserClaim+"_verified"]
	switch {
	case claims["cnf"] != nil:
		return nil, errors.New("the token is bound to a key, which the gateway cannot check; get a bearer token")
	case user == "":
		return nil, fmt.Errorf("the token has no %s claim to name the user", v.UserClaim)
	case stated && verified != true && verified != "true":
		return nil, fmt.Errorf("the issuer has not verified the token's %s", v.UserClaim)
	}
	return &auth.TokenInfo{UserID: user, Expiration: token.Expiry}, nil
}
