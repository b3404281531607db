// Package tokens reads the access tokens that Argseal issues: RFC 9068 JWTs
// that name an approval. It fetches nothing and keeps no state.
//
// A token that verifies may already be spent or withdrawn. Only /redeem makes
// it work once, so an executor redeems before it acts.
package tokens

import (
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/argseal/argseal/tokens/jwt"
)

// Type is the typ header of an access token.
const Type = "at+jwt"

// Claims are those of an access token. Times are in Unix seconds.
type Claims struct {
	Issuer   string `json:"iss"`
	Subject  string `json:"sub"`
	Audience string `json:"aud"`
	ClientID string `json:"client_id"`
	ID       string `json:"jti"`
	IssuedAt int64  `json:"iat"`
	Expiry   int64  `json:"exp"`
	Scope    string `json:"scope,omitzero"`

	AuthTime int64    `json:"auth_time"`
	ACR      string   `json:"acr"`
	AMR      []string `json:"amr"`

	ApprovalID string `json:"approval_id"`
	// Approvers has the ids of those who said yes. It is empty for tier none.
	Approvers []string `json:"approvers,omitzero"`
	// Tool and ArgsHash are empty for plain CIBA.
	Tool     string `json:"tool,omitzero"`
	ArgsHash string `json:"args_hash,omitzero"`

	// Confirmation is set for a sender-constrained token.
	Confirmation Confirmation `json:"cnf,omitzero"`
}

// Confirmation names, by SHA-256 thumbprint, what a token's sender must hold.
type Confirmation struct {
	DPoPKey     string `json:"jkt,omitzero"`
	Certificate string `json:"x5t#S256,omitzero"`
}

// Expired reports whether the token has run out at now.
func (c *Claims) Expired(now time.Time) bool { return !now.Before(time.Unix(c.Expiry, 0)) }

// ErrUnknownKey reports a token whose key is not in the set. The set may be
// older than a rotation, so fetch it again before giving up.
var ErrUnknownKey = errors.New("the token is signed with a key that is not in the issuer's key set")

const maxSize = 64 << 10

// ExpiredError reports a token that is genuine but has run out.
type ExpiredError struct {
	// Claims say which approval it was for. They no longer allow anything.
	Claims *Claims
}

func (*ExpiredError) Error() string { return "the token has expired" }

// Verify checks a token's signature, type, issuer and expiry. The caller judges
// its audience and confirmation.
func Verify(token, issuer string, keys jose.JSONWebKeySet) (*Claims, error) {
	if len(token) > maxSize {
		return nil, errors.New("the token is too long to be an access token")
	}
	signed, err := jose.ParseSignedCompact(token, jwt.Algorithms())
	if err != nil {
		return nil, errors.New("the token is not a signed JWT")
	}
	header := signed.Signatures[0].Protected
	if header.ExtraHeaders[jose.HeaderType] != Type {
		return nil, errors.New("the token is not an access token")
	}
	named := keys.Key(header.KeyID)
	if len(named) == 0 {
		return nil, ErrUnknownKey
	}
	payload, err := signed.Verify(named[0])
	if err != nil || named[0].Algorithm != "" && named[0].Algorithm != header.Algorithm {
		return nil, errors.New("the token's signature is wrong")
	}
	claims := new(Claims)
	if json.Unmarshal(payload, claims) != nil || claims.Issuer != issuer || claims.ApprovalID == "" {
		return nil, errors.New("the token is not for an approval of this issuer")
	}
	if claims.Expired(time.Now()) {
		return nil, &ExpiredError{claims}
	}
	return claims, nil
}
