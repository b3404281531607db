package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/pgtest"
)

// withFiles starts a bed on a store of its own, and returns a reader of all that
// the store, the archive and any backup have on disk.
func withFiles(t *testing.T, store testbed.Store, config string) (*testbed.Bed, func() []byte) {
	var dirs []string
	if store == testbed.Postgres {
		server := pgtest.Start(t)
		config, dirs = config+postgresAt(server.URL), []string{server.Dir()}
	}
	bed := testbed.Start(t, testbed.Options{Store: store, Config: config})
	if store == testbed.Redis {
		dirs = []string{bed.Redis.Client.ConfigGet(t.Context(), "dir").Val()["dir"]}
	}
	for _, name := range []string{"data", "archive", "backups"} {
		dirs = append(dirs, filepath.Join(bed.Dir, name))
	}
	return bed, func() []byte { return testbed.FilesIn(t, dirs...) }
}

func TestTheFilesShowNothingPersonalBeforeOrAfterErasure(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		const user, args = "imported.person@example.com", `{"amount":240,"currency":"USD","order":"sample-order-7431"}`
		bed, files := withFiles(t, store, "audit: {archive_dir: archive, archive_after: 1s}\n")
		bed.MustRun("users", "import", bed.Write("users.csv", "id,name,phone,groups\n"+user+",Imported Sample Person,+12025550177,sample-night-shift\n"))
		bed.MustRun("users", "invite", user)
		flow := bed.Ask(testbed.Params{"login_hint": user, "authorization_details": testbed.Details("refund", args), "binding_message": "Sample words of the agent"})
		bed.Executor.JSON("/redeem", `{"token":%q,"sub":%q,"tool":"refund","args":%s}`, flow.Approve().Token(), user, args).Want(200, "")
		bed.Executor.JSON("/outcome", `{"approval_id":%q,"status":"succeeded","result":"sample-result-5590"}`, flow.ID).Want(200, "")
		testbed.Eventually(t, "an archive file", func() bool {
			names, _ := filepath.Glob(filepath.Join(bed.Dir, "archive", "*.seg"))
			return len(names) > 0
		})
		bed.Write("backups/argseal.backup", bed.MustRun("backup", "-"))

		search := func() {
			t.Helper()
			stored := files()
			for _, text := range []string{"imported.person", "Imported Sample", "2025550177", "sample-night-shift", "sample-order-7431", "Sample words", "sample-result-5590"} {
				if bytes.Contains(stored, []byte(text)) {
					t.Errorf("the files hold %q", text)
				}
			}
		}
		if search(); !bytes.Contains(files(), []byte(flow.ID)) {
			t.Error("the search does not reach the store, which has the approval's id")
		}
		bed.MustRun("users", "remove", user)
		bed.MustRun("audit", "erase", "--user", user, "--yes")
		search()
	})
}

func TestTheMasterKeyChangesWithNoDowntime(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		old := masterkey.Generate()
		const inFile = "master_key: null\nmaster_key_file: master.key\n"
		bed := testbed.Start(t, testbed.Options{Store: store, Nodes: 2, Config: inFile, Files: map[string]string{"master.key": old}})
		pending, token := bed.Ask(askFor(1)), bed.Ask(askFor(2)).Approve().Token()

		wantText(t, bed.MustRun("keys", "add-master", "new.key"), "Wrote a new master key", "opens the store too")
		if err := os.Rename(filepath.Join(bed.Dir, "new.key"), filepath.Join(bed.Dir, "master.key")); err != nil {
			t.Fatal(err)
		}
		bed.Nodes[0].Restart()
		wantText(t, bed.MustRun("keys", "retire-masters"), "retired: 1")
		// The second node has never seen the new key.
		bed.Executor.On(bed.Nodes[1]).Redeem(token, "refund", refund(2)).Want(200, "")
		bed.Redeem(pending.Approve().Token(), refund(1)).Want(200, "")
		if !bed.Nodes[1].Reload() {
			t.Error("the second node does not take the new key")
		}
		wantText(t, bed.MustRun("audit", "verify"), "The log is intact")
		wantText(t, bed.MustRun("audit", "export"), "master_key.added", "master_key.retired")

		bed.Write("master.key", old)
		wantText(t, bed.Run("users", "list").String(), "exit 1", "the master key is not the one")
	})
}
