package receipt_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/audit/audittest"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/person"
)

var (
	must   = audittest.Must
	encode = base64.RawURLEncoding.EncodeToString
)

const sampleArgs = `{"amount":0.1,"id":9007199254740992,"big":1e21,"note":"<script>é😀\u2028\u001b</script>","list":[null,true,{}]}`

// sign answers as a device with a new key would, for a passkey on the given site.
func sign(tb testing.TB, kind person.DeviceKind, site string, flags byte, statement []byte) *approval.Signature {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(tb, err)
	s := &approval.Signature{Kind: string(kind), Nonce: "sample-nonce"}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if kind == person.Passkey {
		point, _ := key.PublicKey.Bytes()
		public, err = webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]})
		clientData := fmt.Appendf(nil, `{"type":"webauthn.get","challenge":%q,"origin":%q}`, approval.Challenge(statement), audittest.Issuer)
		siteHash, clientHash := sha256.Sum256([]byte(site)), sha256.Sum256(clientData)
		authenticatorData := append(siteHash[:], flags, 0, 0, 0, 0)
		s.AuthenticatorData, s.ClientDataJSON = encode(authenticatorData), encode(clientData)
		statement = slices.Concat(authenticatorData, clientHash[:])
	}
	must(tb, err)
	sum := sha256.Sum256(statement)
	value, err := ecdsa.SignASN1(rand.Reader, key, sum[:])
	must(tb, err)
	s.PublicKey, s.Value = encode(public), encode(value)
	return s
}

const present, verified = 0x01, 0x04

// signedFlow runs a call that is approved with whatever signature it is given.
// The service trusts its edge to have checked that.
func signedFlow(tb testing.TB, f *audittest.Fixture, signature func(statement []byte) *approval.Signature) string {
	a := f.AskWith("u1", "refund", sampleArgs, "call-1")
	answer := audittest.Answer(a, approval.Approve)
	signed := signature(approval.Statement(audittest.Issuer, a.ID, answer.Card, answer.Decision, "sample-nonce"))
	answer.Proof = &approval.Proof{User: "u1", Device: "d1", Verified: true, Signature: signed}
	must(tb, f.Records.Change(tb.Context(), "u1", func(c *records.Change) error {
		device := person.Device{ID: "d1", Kind: person.DeviceKind(signed.Kind), Name: "Sample phone", Enrolled: c.Now().Add(-time.Hour), Verifies: true}
		records.Profile.Put(c, &person.Profile{Devices: []person.Device{device}}, time.Time{})
		return nil
	}))
	_, err := f.Service.Decide(tb.Context(), a.ID, answer)
	must(tb, err)
	must(tb, f.Redeem(f.Issue(a), "u1"))
	_, err = f.Service.RecordOutcome(tb.Context(), f.Client(), a.ID, &approval.Outcome{Succeeded: true, Result: []byte(`[1e400,12345678901234567891]`)})
	must(tb, err)
	return a.ID
}

func sample(tb testing.TB) (f *audittest.Fixture, text []byte) {
	f = audittest.Start(tb, "")
	text, _ = f.Receipt(signedFlow(tb, f, func(statement []byte) *approval.Signature {
		return sign(tb, person.Passkey, "auth.example.com", present|verified, statement)
	}))
	return f, text
}

func wantRefused(t *testing.T, text []byte, keys receipt.Keys, cause string) {
	t.Helper()
	if _, err := receipt.Verify(text, keys); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
}

func TestAReceiptSurvivesBeingRewritten(t *testing.T) {
	f, text := sample(t)
	var parsed any
	must(t, json.Unmarshal(text, &parsed))
	indented, _ := json.MarshalIndent(parsed, " ", "\t")
	respelled := strings.NewReplacer(`"amount":0.1`, `"amount":0.10000000000000001`, `"big":1e+21`, `"big":1000000000000000000000.0`, `"index":1,`, `"index":1.0e0,`,
		"é😀", `\u00E9\ud83d\ude00`, "/", `\/`).Replace(string(text))
	for _, rewritten := range []string{string(indented), respelled} {
		v, err := receipt.Verify([]byte(rewritten), f.PublicKeys())
		must(t, err)
		for _, want := range []string{`"amount": 0.1,`, "1e400", "12345678901234567891", `by signing with the passkey "Sample phone", which checked who held it`} {
			if !strings.Contains(v.Text(), want) {
				t.Errorf("%s is not in:\n%s", want, v.Text())
			}
		}
	}
}

// edits yields the value with one thing in it changed, added or removed, in every way.
func edits(value any, yield func(any)) {
	yield("other")
	switch value := value.(type) {
	case string:
		for _, at := range []int{0, len(value) / 2, len(value) - 1} {
			if edited := []byte(value); at >= 0 && at < len(value) {
				edited[at] ^= 1
				yield(string(edited))
			}
		}
		yield(value + "\n")
	case json.Number:
		yield(json.Number("1" + strings.TrimLeft(value.String(), "0-")))
	case bool:
		yield(!value)
	case []any:
		yield(append(slices.Clone(value), nil))
		for i := range value {
			yield(slices.Delete(slices.Clone(value), i, i+1))
			edits(value[i], func(edited any) { yield(slices.Replace(slices.Clone(value), i, i+1, edited)) })
		}
	case map[string]any:
		with := func(name string, member any) any {
			edited := maps.Clone(value)
			edited[name] = member
			return edited
		}
		yield(with("added", nil))
		for name := range value {
			without := maps.Clone(value)
			delete(without, name)
			yield(without)
			edits(value[name], func(edited any) { yield(with(name, edited)) })
		}
	}
}

func TestAnyOneEditedValueInAReceiptIsRefused(t *testing.T) {
	f, text := sample(t)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var parsed any
	must(t, decoder.Decode(&parsed))
	keys, count := f.PublicKeys(), 0
	edits(parsed, func(edited any) {
		changed, err := json.Marshal(edited)
		must(t, err)
		if _, err := receipt.Verify(changed, keys); err == nil {
			t.Fatalf("this edit was accepted: %s", changed)
		}
		count++
	})
	if count < 1000 {
		t.Errorf("only %d edits were tried", count)
	}
}

func TestEditsThatAParserWouldHideAreRefused(t *testing.T) {
	f, text := sample(t)
	edit := func(old, with string) []byte { return bytes.Replace(text, []byte(old), []byte(with), 1) }
	keys := f.PublicKeys()
	wantRefused(t, edit("9007199254740992", "9007199254740993"), keys, `"/call/args/id" was changed`)
	wantRefused(t, edit(`"amount":0.1`, `"amount":9,"amount":0.1`), keys, "duplicate")
	wantRefused(t, append(bytes.Clone(text), "{}"...), keys, "not an Argseal receipt")
	wantRefused(t, text[:len(text)/2], keys, "not valid JSON")
	wantRefused(t, edit(`"argseal_receipt":1`, `"argseal_receipt":3`), keys, "upgrade")
	wantRefused(t, text, audittest.Start(t, "").PublicKeys(), "not among the keys given")

	// The last character of a signature has four spare bits.
	spare := bytes.Clone(text)
	spare[len(spare)-len(`x"}`)]++
	wantRefused(t, spare, keys, "is not a JWS")
}

func TestThePersonsOwnSignatureIsChecked(t *testing.T) {
	for _, c := range []struct {
		kind          person.DeviceKind
		site          string
		flags         byte
		signed, cause string
	}{
		{person.DeviceKey, "", 0, "approve", ""},
		{person.Passkey, "example.com", present | verified, "approve", ""},
		{person.DeviceKey, "", 0, "deny", "does not match this decision"},
		{person.Passkey, "example.com", present | verified, "deny", "does not match this decision"},
		{person.Passkey, "example.org", present | verified, "approve", "another site"},
		{person.Passkey, "example.com", present, "approve", "does not show the check"},
	} {
		f := audittest.Start(t, "")
		r, err := f.Audit.Receipt(t.Context(), signedFlow(t, f, func(statement []byte) *approval.Signature {
			return sign(t, c.kind, c.site, c.flags, bytes.Replace(statement, []byte("\napprove\n"), []byte("\n"+c.signed+"\n"), 1))
		}), nil)
		must(t, err)
		if text := marshal(t, r); c.cause != "" {
			wantRefused(t, text, f.PublicKeys(), c.cause)
		} else if v, err := receipt.Verify(text, f.PublicKeys()); err != nil || !strings.Contains(v.Text(), "own signature matches") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestUsersTextStaysTextInTheAccount(t *testing.T) {
	f, text := sample(t)
	v, err := receipt.Verify(text, f.PublicKeys())
	must(t, err)
	page, err := v.Page()
	must(t, err)
	if bytes.Contains(page, []byte("<script")) || !bytes.Contains(page, []byte("&lt;script&gt;é😀")) || strings.ContainsAny(v.Text()+string(page), "\x1b\u2028") {
		t.Errorf("got:\n%s\n%s", v.Text(), page)
	}
}

// FuzzVerify checks that whatever is accepted says what the genuine receipt says.
func FuzzVerify(f *testing.F) {
	fixture, text := sample(f)
	keys := fixture.PublicKeys()
	genuine, err := receipt.Verify(text, keys)
	must(f, err)
	f.Add(0, 0, []byte(" "))
	f.Add(20, 1, []byte("1e-999999999"))
	f.Add(0, len(text), []byte(`{"keys":[{"kty":"EC"}]}`))
	f.Fuzz(func(t *testing.T, at, cut int, put []byte) {
		at = min(max(at, 0), len(text))
		edited := slices.Concat(text[:at], put, text[at+min(max(cut, 0), len(text)-at):])
		_, _ = receipt.ParseKeys(edited)
		_, _ = keys.OpenCheckpoint(edited)
		if v, err := receipt.Verify(edited, keys); err == nil && v.Text() != genuine.Text() {
			t.Fatalf("accepted: %s", edited)
		}
	})
}
