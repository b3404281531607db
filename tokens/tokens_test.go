package tokens_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/argseal/argseal/internal/testbed/keys"
	"github.com/argseal/argseal/tokens"
)

const issuer = "https://approvals.example.com"

// expiry is in the year 2223.
const expiry int64 = 8e9

func sample() (keys.Key, jose.JSONWebKeySet, keys.Claims) {
	key := keys.EC()
	return key, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}}, keys.Claims{"iss": issuer, "approval_id": "a1", "exp": expiry}
}

func TestVerifyTakesOnlyTheIssuersAccessTokens(t *testing.T) {
	key, set, claims := sample()
	got, err := tokens.Verify(key.SignAs(tokens.Type, false, claims), issuer, set)
	if err != nil || got.ApprovalID != "a1" || got.Expired(time.Unix(expiry-1, 0)) || !got.Expired(time.Unix(expiry, 0)) {
		t.Fatalf("got %+v, %v", got, err)
	}
	impostor := keys.EC()
	if _, err := tokens.Verify(impostor.SignAs(tokens.Type, false, claims), issuer, set); !errors.Is(err, tokens.ErrUnknownKey) {
		t.Errorf("an unknown key gives %v", err)
	}
	impostor.ID = key.ID
	for name, token := range map[string]string{
		"an ID token":         key.Sign(claims),
		"an unsigned token":   keys.Unsigned(claims),
		"a wrong signature":   impostor.SignAs(tokens.Type, false, claims),
		"a key in its header": impostor.SignAs(tokens.Type, true, claims),
		"another issuer":      key.SignAs(tokens.Type, false, claims.With(keys.Claims{"iss": "https://example.com"})),
		"no approval":         key.SignAs(tokens.Type, false, claims.With(keys.Claims{"approval_id": nil})),
		"an expired token":    key.SignAs(tokens.Type, false, claims.With(keys.Claims{"exp": time.Now().Unix()})),
		"no expiry":           key.SignAs(tokens.Type, false, claims.With(keys.Claims{"exp": nil})),
		"too much":            key.SignAs(tokens.Type, false, claims.With(keys.Claims{"more": strings.Repeat("a", 1<<16)})),
	} {
		if _, err := tokens.Verify(token, issuer, set); err == nil {
			t.Errorf("accepted %s", name)
		}
	}
}

func FuzzVerify(f *testing.F) {
	key, set, claims := sample()
	f.Add(key.SignAs(tokens.Type, false, claims))
	f.Add(keys.Unsigned(claims))
	f.Fuzz(func(t *testing.T, token string) {
		if got, err := tokens.Verify(token, issuer, set); err == nil && (got.ApprovalID != "a1" || got.Expiry != expiry) {
			t.Errorf("accepted claims that were never signed: %+v", got)
		}
	})
}
