package receipt_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/audit/audittest"
	"github.com/argseal/argseal/internal/audit/receipt"
)

func marshal[T any](t *testing.T, v T) []byte {
	text, err := json.Marshal(v)
	must(t, err)
	return text
}

// relog puts a receipt's events into a tree of their own, as an issuer with a
// faulty log would. It builds each leaf from the written format, not from our code.
func relog(t *testing.T, r *receipt.Receipt, sign receipt.Signer) {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	for i, e := range r.Events {
		salt, _ := hex.DecodeString(e.Salt)
		sum := sha256.Sum256(append(salt, e.Body...))
		members := map[string]string{"approval_id": r.ApprovalID, "time": e.Time, "type": string(e.Type), "body_hash": hex.EncodeToString(sum[:])}
		if e.Withheld != nil {
			members["withheld_hash"] = e.Withheld.String()
		}
		leaf := jsontext.Value(marshal(t, members))
		must(t, leaf.Canonicalize())
		added, err := tlog.StoredHashes(int64(i), leaf, reader)
		must(t, err)
		stored = append(stored, added...)
	}
	size := int64(len(r.Events))
	for i := range size {
		proof, err := tlog.ProveRecord(size, i, reader)
		must(t, err)
		r.Events[i].Index, r.Events[i].Proof = i, nil
		for _, hash := range proof {
			r.Events[i].Proof = append(r.Events[i].Proof, receipt.Hash(hash))
		}
	}
	root, err := tlog.TreeHash(size, reader)
	must(t, err)
	r.Checkpoint, err = (&receipt.Checkpoint{Issuer: r.Issuer, Size: size, Root: receipt.Hash(root)}).Sign(sign)
	must(t, err)
}

// The issuer's signature is good in each case, so only the link itself can fail.
func TestEveryLinkOfTheChainIsChecked(t *testing.T) {
	f, text := sample(t)
	sign := func(typ string, payload []byte) (string, error) { return f.Keys.Sign(t.Context(), typ, payload) }
	const pending, approved, issued, redeemed = 0, 1, 2, 3
	replace := func(event int, old, with string) func(*receipt.Receipt) {
		return func(r *receipt.Receipt) {
			r.Events[event].Body = bytes.Replace(r.Events[event].Body, []byte(old), []byte(with), 1)
			relog(t, r, sign)
		}
	}
	without := func(event int) func(*receipt.Receipt) {
		return func(r *receipt.Receipt) { r.Events = slices.Delete(r.Events, event, event+1) }
	}
	for cause, edit := range map[string]func(*receipt.Receipt){
		"":                                 replace(pending, "", ""),
		"args_hash is not":                 replace(pending, `"amount":0.1`, `"amount":0.2`),
		"card_digest is not":               replace(pending, `"A sample message"`, `"Another"`),
		"answered another card":            replace(approved, `"card_digest":"`, `"card_digest":"0`),
		"not what the person decided":      replace(approved, `"decision":"approve"`, `"decision":"deny"`),
		"does not meet the tier":           replace(approved, `"met":"verify"`, `"met":"voice"`),
		"does not match this decision":     replace(approved, `"sample-nonce"`, `"other-nonce"`),
		"another user":                     replace(issued, `"user":"u1"`, `"user":"u2"`),
		"not the one that was approved":    replace(redeemed, `"presented_args_hash":"`, `"presented_args_hash":"0`),
		"does not hold the request":        without(pending),
		`from "pending" to "issued"`:       without(approved),
		`but the events end in "issued"`:   without(redeemed),
		"is out of order":                  func(r *receipt.Receipt) { r.Events = append(r.Events, r.Events[issued]) },
		"not in the log":                   func(r *receipt.Receipt) { r.Events[issued].Proof[0][0]++ },
		"another issuer's log":             func(r *receipt.Receipt) { r.Issuer += "/other" },
		"not a JWS of type argseal-checkp": func(r *receipt.Receipt) { r.Checkpoint = r.Signature },
	} {
		r := new(receipt.Receipt)
		must(t, json.Unmarshal(text, r))
		edit(r)
		must(t, r.Sign(sign))
		if cause != "" {
			wantRefused(t, marshal(t, r), f.PublicKeys(), cause)
		} else if _, err := receipt.Verify(marshal(t, r), f.PublicKeys()); err != nil {
			t.Errorf("with no edit: %v", err)
		}
	}
}

// resigned returns a receipt as an issuer would have signed it after the edit.
func resigned(t *testing.T, f *audittest.Fixture, id string, edit func(*receipt.Receipt)) []byte {
	sign := func(typ string, payload []byte) (string, error) { return f.Keys.Sign(t.Context(), typ, payload) }
	r, err := f.Audit.Receipt(t.Context(), id, nil)
	must(t, err)
	edit(r)
	relog(t, r, sign)
	must(t, r.Sign(sign))
	return marshal(t, r)
}

func replaceIn(index int, old, with string) func(*receipt.Receipt) {
	return func(r *receipt.Receipt) {
		r.Events[index].Body = bytes.ReplaceAll(r.Events[index].Body, []byte(old), []byte(with))
	}
}

func TestTheQuorumIsCountedAgain(t *testing.T) {
	f := audittest.Start(t, "")
	id := f.TeamFlow("payout").ID
	const firstVote, secondVote = 2, 4
	for cause, edit := range map[string]func(*receipt.Receipt){
		"do not meet the requirements": func(r *receipt.Receipt) { r.Events = slices.Delete(r.Events, secondVote, secondVote+1) },
		"one person voted twice":       func(r *receipt.Receipt) { r.Events[secondVote] = r.Events[firstVote] },
		"5: the votes do not meet the": replaceIn(secondVote, `"approver":"fin-b"`, `"approver":"u1"`),
		"does not meet the tier":       replaceIn(secondVote, `"met":"tap"`, `"met":"voice"`),
		"answered another card":        replaceIn(secondVote, `"card_digest":"`, `"card_digest":"0`),
		"not what the person decided":  replaceIn(secondVote, `"decision":"approve"`, `"decision":"deny"`),
	} {
		wantRefused(t, resigned(t, f, id, edit), f.PublicKeys(), cause)
	}
}

func TestAPermitMustCoverItsCall(t *testing.T) {
	f := audittest.Start(t, "")
	granted, allowed := f.PermitFlow()
	other, _ := f.Receipt(f.Flow("u1").ID)
	for cause, edit := range map[string]func(*receipt.Receipt){
		"that of another approval":            func(r *receipt.Receipt) { r.Permit = other },
		"granted no permit":                   func(r *receipt.Receipt) { r.Permit = resigned(t, f, granted.ID, replaceIn(1, `"permit":true,`, ``)) },
		"does not cover this call":            func(r *receipt.Receipt) { r.Events[0].Time = "2031-01-01T00:00:00.000Z" },
		"the permit does not cov":             replaceIn(0, `"tool":"write_file"`, `"tool":"read_file"`),
		"the permit: the receipt was changed": func(r *receipt.Receipt) { r.Permit = bytes.Replace(r.Permit, []byte("a.txt"), []byte("b.txt"), 1) },
	} {
		wantRefused(t, resigned(t, f, allowed.ID, edit), f.PublicKeys(), cause)
	}
}
