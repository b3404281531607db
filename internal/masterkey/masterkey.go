// Package masterkey derives secrets from, and seals secrets with, the one key
// that is kept outside the store. It is why a copy of the store approves nothing.
package masterkey

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const size = 32

// ErrWrongKey reports a sealed value that this key did not seal.
var ErrWrongKey = errors.New("the master key is not the one that this store was created with; set master_key or master_key_file to the original key")

// Key is a tenant's master key.
type Key struct {
	mac  []byte
	aead cipher.AEAD
}

// Generate returns a new master key in its written form.
func Generate() string {
	secret := make([]byte, size)
	rand.Read(secret)
	return base64.StdEncoding.EncodeToString(secret)
}

// Parse reads a key: 32 bytes in either alphabet of base64.
func Parse(text string) (*Key, error) {
	text = strings.NewReplacer("-", "+", "_", "/", "=", "", "\ufeff", "").Replace(text)
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(secret) != size {
		return nil, errors.New("a master key is 32 bytes in base64; make one with `openssl rand -base64 32`")
	}
	derived, err := hkdf.Key(sha256.New, secret, nil, "argseal master key v1", 2*size)
	if err != nil {
		return nil, fmt.Errorf("derive keys: %w", err)
	}
	block, err := aes.NewCipher(derived[size:])
	if err != nil {
		return nil, fmt.Errorf("derive keys: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("derive keys: %w", err)
	}
	return &Key{mac: derived[:size], aead: aead}, nil
}

// MAC returns 32 bytes that only a holder of the key can compute from data.
// purpose is a constant that keeps one use apart from all others.
func (k *Key) MAC(purpose string, data []byte) []byte {
	h := hmac.New(sha256.New, k.mac)
	h.Write(append([]byte(purpose), 0))
	h.Write(data)
	return h.Sum(nil)
}

// Seal encrypts and authenticates plain for one purpose.
func (k *Key) Seal(purpose string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(purpose))
}

// Open reverses Seal.
func (k *Key) Open(purpose string, sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(purpose))
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}
