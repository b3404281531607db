package service

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/tier"
)

// Links, auth_req_id and short codes are derived from the approval's id with
// the master key, so the store holds none of them.

// handle is one kind of secret: an id, a few more bytes, and a MAC over both.
type handle struct {
	purpose        string
	extra, macSize int
}

var (
	linkHandle    = handle{"link", 1, 17}
	authReqHandle = handle{"auth_req_id", 0, 21}
)

func (s *Service) sign(h handle, id string, extra ...byte) string {
	parsed, _ := approval.ParseID(id)
	data := append(parsed[:], extra...)
	return base64.RawURLEncoding.EncodeToString(append(data, s.parts.Master.MAC(h.purpose+" "+s.parts.Config.Issuer, data)[:h.macSize]...))
}

func (s *Service) open(h handle, text string) (id string, extra []byte, ok bool) {
	size := approval.IDSize + h.extra + h.macSize
	if len(text) != base64.RawURLEncoding.EncodedLen(size) {
		return "", nil, false
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) != size {
		return "", nil, false
	}
	id, extra = approval.ID(data).String(), data[approval.IDSize:][:h.extra]
	return id, extra, hmac.Equal([]byte(text), []byte(s.sign(h, id, extra...)))
}

// AuthReqID returns the secret with which the client collects the token.
func (s *Service) AuthReqID(id string) string { return s.sign(authReqHandle, id) }

// Link returns the URL of the card for one of an approval's deliveries. Only a
// channel may be given it.
func (s *Service) Link(id string, delivery int) string {
	return s.parts.Config.URL("/a/" + s.sign(linkHandle, id, byte(delivery)))
}

// ShortCode returns the digits that the agent speaks and the person types, or
// "" if the approval needs none.
func (s *Service) ShortCode(a *approval.Approval) string {
	if !a.Request.Needs.Code {
		return ""
	}
	return fmt.Sprintf("%04d", binary.BigEndian.Uint64(s.parts.Master.MAC("short code", []byte(a.ID)))%10_000)
}

// Subject returns the sub of an approval's token. A client that may not learn
// who exists gets a pseudonym until the person has answered on their own device.
func (s *Service) Subject(a *approval.Approval) string {
	if r := a.Request; r.Concealed && r.Needs.Tier < tier.Tap {
		return s.pseudonym("subject " + a.ID)
	}
	return a.Request.User
}

func (s *Service) pseudonym(of string) string {
	return "~" + base64.RawURLEncoding.EncodeToString(s.parts.Master.MAC("pseudonym", []byte(of))[:15])
}

// fingerprint is a short name for a list of strings.
func fingerprint(parts ...string) string {
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

func sorted(scopes []string) []string { return slices.Sorted(slices.Values(scopes)) }
