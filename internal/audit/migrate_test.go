package audit_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/audit/audittest"
	"github.com/argseal/argseal/internal/audit/receipt"
)

// format1 returns a log in format 1, with an erasure in it and events in its
// outbox. With an archive, its first events are there and also still in the store.
func format1(t *testing.T, config string) (f *audittest.Fixture, ids []string, checkpoint *receipt.Checkpoint) {
	f, ids = threeSegments(t, config)
	erase(t, f, audit.Erasure{User: "u2"}, 5)
	checkpoint = f.Seal()
	must(t, f.Audit.Downgrade(t.Context()))
	if config == archived {
		must(t, f.Audit.WriteFileOnly(t.Context(), 0, 11))
	}
	return f, append(ids[:1:1], ids[2], f.Flow("u3").ID), checkpoint
}

func TestAMigrationThatIsStoppedAtAnyPointLosesNothing(t *testing.T) {
	killed := errors.New("killed")
	for _, config := range []string{"", archived} {
		for calls, stopped := 0, true; stopped; calls++ {
			f, ids, checkpoint := format1(t, config)
			err := f.Audit.WithStore(&interrupted{f.Store.Log(), calls, func() error { return killed }}).Migrate(t.Context(), nil)
			if stopped = errors.Is(err, killed); !stopped {
				must(t, err)
			}
			must(t, f.Audit.Migrate(t.Context(), nil))
			if report := intact(t, f, checkpoint); report.Size != checkpoint.Size+5 || report.Erased != 5 {
				t.Errorf("got %+v", report)
			}
			for _, id := range ids {
				f.Receipt(id)
			}
			for _, path := range archiveFiles(t, f) {
				file, _ := os.ReadFile(path)
				lacks(t, string(file), "refund")
			}
			if head, err := f.Store.Log().Head(t.Context()); err != nil || head.Value[0] != 2 || len(storedSegments(t, f)) != 2 {
				t.Errorf("the head is %q (%v), after %d segments", head.Value, err, len(storedSegments(t, f)))
			}
		}
	}
}

func TestAMigrationKeepsDamageWhereItWas(t *testing.T) {
	for _, column := range []string{"events", "tree"} {
		f, ids, _ := format1(t, "")
		segment := storedSegments(t, f)[1]
		value := map[string][]byte{"events": segment.Events, "tree": segment.Tree}[column]
		value[len(value)-20] ^= 1
		execute(t, database(t, f), `UPDATE log_segments SET `+column+` = ? WHERE first = 1`, value)
		must(t, f.Audit.Migrate(t.Context(), nil))
		wantDamage(t, f, "event 1 begins a segment of 5")
		if _, err := f.Audit.Receipt(t.Context(), ids[0], nil); err == nil {
			t.Error("a receipt was signed for the damaged events")
		}
		holds(t, export(t, f, audit.Query{}), `"correlation_id":"call-1"`)
	}
}

func TestAnArchiveFileThatWasAwayIsConvertedOnlyIfItIsIntact(t *testing.T) {
	f, _ := threeSegments(t, archived)
	must(t, f.Audit.ArchiveOnce(t.Context()))
	must(t, f.Audit.Downgrade(t.Context()))
	path := archiveFiles(t, f)[0]
	old, err := os.ReadFile(path)
	must(t, errors.Join(err, os.Remove(path)))
	must(t, f.Audit.Migrate(t.Context(), nil))

	must(t, os.WriteFile(path, bytes.ReplaceAll(old, []byte("240.5"), []byte("999.9")), 0o600))
	if err := f.Audit.ConvertPutBack(t.Context()); err == nil {
		t.Error("an edited file was converted")
	}
	must(t, os.WriteFile(path, old, 0o600))
	wantDamage(t, f, "restart the server to convert it")
	must(t, f.Audit.ConvertPutBack(t.Context()))
	intact(t, f)
}
