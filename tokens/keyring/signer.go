package keyring

import (
	"fmt"

	"github.com/go-jose/go-jose/v4"
)

// Signer makes compact JWSs with one key.
type Signer struct{ key jose.JSONWebKey }

// NewSigner returns a signer for a private key that has an id and an algorithm.
func NewSigner(key jose.JSONWebKey) *Signer { return &Signer{key: key} }

// Algorithm is the alg header of what the signer signs.
func (s *Signer) Algorithm() jose.SignatureAlgorithm { return jose.SignatureAlgorithm(s.key.Algorithm) }

// Sign returns payload as a JWS with that typ header.
func (s *Signer) Sign(typ string, payload []byte) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: s.Algorithm(), Key: s.key}, new(jose.SignerOptions).WithType(jose.ContentType(typ)))
	if err != nil {
		return "", fmt.Errorf("use key %s: %w", s.key.KeyID, err)
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", fmt.Errorf("sign with key %s: %w", s.key.KeyID, err)
	}
	return signed.CompactSerialize()
}
