package keyring

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/base64"
	"fmt"
	"math/big"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

// Signer makes compact JWSs with one key.
type Signer struct{ key jose.JSONWebKey }

// NewSigner returns a signer for a private key that has an id and an algorithm.
func NewSigner(key jose.JSONWebKey) *Signer { return &Signer{key: key} }

// KeyID is the kid header of what the signer signs.
func (s *Signer) KeyID() string { return s.key.KeyID }

// Algorithm is its alg header.
func (s *Signer) Algorithm() jose.SignatureAlgorithm { return jose.SignatureAlgorithm(s.key.Algorithm) }

// Sign returns payload as a JWS with that typ header.
func (s *Signer) Sign(typ string, payload []byte) (jws string, err error) {
	if key, ok := s.key.Key.(*ecdsa.PrivateKey); ok && key.Curve == elliptic.P256() && s.Algorithm() == jose.ES256 {
		jws, err = s.signES256(key, typ, payload)
	} else {
		jws, err = s.signAny(typ, payload)
	}
	if err != nil {
		return "", fmt.Errorf("sign with key %s: %w", s.key.KeyID, err)
	}
	return jws, nil
}

func (s *Signer) signAny(typ string, payload []byte) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: s.Algorithm(), Key: s.key}, new(jose.SignerOptions).WithType(jose.ContentType(typ)))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

// signES256 frames the standard library's deterministic signature (RFC 6979) as
// RFC 7518 §3.4 says. go-jose's general framing adds a third to the cost of every token.
func (s *Signer) signES256(key *ecdsa.PrivateKey, typ string, payload []byte) (string, error) {
	header, err := json.Marshal(struct {
		Algorithm string `json:"alg"`
		KeyID     string `json:"kid"`
		Type      string `json:"typ"`
	}{s.key.Algorithm, s.key.KeyID, typ})
	if err != nil {
		return "", err
	}
	var signature [64]byte
	encoding := base64.RawURLEncoding
	jws := make([]byte, 0, encoding.EncodedLen(len(header)+len(payload)+len(signature))+4)
	jws = encoding.AppendEncode(append(encoding.AppendEncode(jws, header), '.'), payload)
	digest := sha256.Sum256(jws)
	der, err := key.Sign(nil, digest[:], crypto.SHA256)
	if err != nil {
		return "", err
	}
	var halves struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &halves); err != nil {
		return "", err
	}
	halves.R.FillBytes(signature[:32])
	halves.S.FillBytes(signature[32:])
	return string(encoding.AppendEncode(append(jws, '.'), signature[:])), nil
}
