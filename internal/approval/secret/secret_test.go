package secret

import (
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/masterkey"
)

func FuzzNoTextOpensWithoutTheMasterKey(f *testing.F) {
	signer := func(issuer, key string) *Deriver {
		master, _ := masterkey.Parse(key)
		return New(issuer, master)
	}
	key, id := masterkey.Generate(), approval.NewID(time.Now(), 1).String()
	s := signer("https://a.example.com", key)
	for _, other := range []*Deriver{signer("https://b.example.com", key), signer("https://a.example.com", masterkey.Generate())} {
		f.Add(other.sign(linkHandles[0], id, 0))
		f.Add(other.AuthReqID(id))
	}
	f.Add(strings.Repeat("\n", 44))
	f.Fuzz(func(t *testing.T, text string) {
		for _, h := range []handle{linkHandles[0], authReqHandle} {
			if _, _, ok := s.open(h, text); ok {
				t.Errorf("%q opens as a %s", text, h.purpose)
			}
		}
	})
}
