package witness

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func sample(tb testing.TB) (signer *Signer, signed string) {
	signer, err := NewSigner("auth.example.com/a", make([]byte, 32))
	if err == nil {
		signed, err = signer.Sign(tlog.Tree{N: 7, Hash: tlog.RecordHash(nil)})
	}
	if err != nil {
		tb.Fatal(err)
	}
	return signer, signed
}

func TestOneSeedGivesOneKeyThatOpensItsNotes(t *testing.T) {
	first, _ := sample(t)
	_, signed := sample(t)
	verifier, err := note.NewVerifier(first.Key)
	if err == nil {
		_, err = note.Open([]byte(signed), note.VerifierList(verifier))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnAnswerThatIsNoCosignatureIsRefused(t *testing.T) {
	signer, signed := sample(t)
	key, _ := ParseKey(signer.Key)
	_, ownLine, _ := strings.Cut(signed, "\n\n")
	for _, answer := range []string{"", "ok\n", ownLine} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(answer)) }))
		if _, err := (Witness{server.URL, key}).Add(t.Context(), server.Client(), 0, nil, signed); !errors.Is(err, ErrNotCosigned) {
			t.Errorf("%q: %v", answer, err)
		}
		server.Close()
	}
}

func FuzzNote(f *testing.F) {
	signer, signed := sample(f)
	key, _ := ParseKey(signer.Key)
	f.Add(signed)
	f.Add(signer.Key)
	f.Fuzz(func(t *testing.T, text string) {
		if read, err := Read(text); err == nil && read.Tree.N < 0 {
			t.Error("a size below zero")
		}
		if _, err := key.Cosigned(text); err == nil {
			t.Error("a cosignature that nobody made")
		}
		_, _ = ParseKey(text)
	})
}
