package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/argseal/argseal/internal/text/textfile"
	"github.com/argseal/argseal/store"
)

const (
	fileName = "argseal.db"
	// ownerFile is plain text, so that an operator who renames the issuer needs no tool.
	ownerFile = "issuer"

	format = 1
	// applicationID is "Args" in ASCII.
	applicationID = 0x41726773
)

// A keep of 0 means for good. All times are Unix milliseconds.
const schema = `
CREATE TABLE approvals (id TEXT NOT NULL UNIQUE, user TEXT NOT NULL, keep INTEGER NOT NULL, value BLOB NOT NULL);
CREATE INDEX approvals_by_user ON approvals (user, id);
CREATE INDEX approvals_by_keep ON approvals (keep) WHERE keep > 0;
CREATE TABLE notes (user TEXT, name TEXT, keep INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (user, name)) WITHOUT ROWID;
CREATE TABLE jobs (
	queue TEXT, due INTEGER, subject TEXT, detail TEXT, shard INTEGER, leased_until INTEGER NOT NULL,
	PRIMARY KEY (queue, due, subject, detail, shard)) WITHOUT ROWID;
CREATE TABLE outbox (seq INTEGER PRIMARY KEY, shard INTEGER, time INTEGER, type TEXT, approval TEXT, body BLOB);
CREATE TABLE outbox_trimmed (seq INTEGER NOT NULL);
INSERT INTO outbox_trimmed VALUES (0);
CREATE TABLE users (rowid INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, keys BLOB NOT NULL, value BLOB NOT NULL);
CREATE TABLE user_keys (key TEXT, user INTEGER, PRIMARY KEY (key, user)) WITHOUT ROWID;
CREATE TABLE replays (key TEXT PRIMARY KEY, keep INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE probe (count INTEGER NOT NULL, filler BLOB);
INSERT INTO probe VALUES (0, NULL);
`

// fullfsync matters on macOS alone, where a plain flush stops at the disk's cache.
// A checkpoint holds up every change, so they are kept small. Each commit may walk
// the whole cache, so that is small too.
const writerSettings = `
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA cache_size = -8192;
PRAGMA temp_store = MEMORY;
PRAGMA wal_autocheckpoint = 500;
PRAGMA journal_size_limit = 67108864;
`

// openFolder returns the connection that writes.
func openFolder(dir, issuer string) (*conn, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	c, err := openConn(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check that this user may read and write the folder and %s", err, fileName)
	}
	if err := setUp(c, dir, issuer); err != nil {
		return nil, errors.Join(err, c.close())
	}
	// The log's index holds no data, so it is no fault if another user owns it.
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(path+"-shm", info.Mode())
	}
	return c, nil
}

func setUp(c *conn, dir, issuer string) error {
	// Nothing is written until the file is known to be ours.
	if _, err := checkFormat(c); err != nil {
		return err
	}
	if err := whileBusy(func() error { return c.script(`PRAGMA journal_mode = WAL;` + writerSettings) }); err != nil {
		return err
	}
	// From here on, whileBusy does the waiting.
	if err := c.db.BusyTimeout(0); err != nil {
		return err
	}
	if err := begin(c); err != nil {
		return err
	}
	empty, err := checkFormat(c)
	if empty {
		err = c.script(schema + logSchema + fmt.Sprintf(`; PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, format))
	}
	if err == nil && issuer != "" {
		err = claim(filepath.Join(dir, ownerFile), issuer)
	}
	if err != nil {
		return err
	}
	return c.exec(`COMMIT`)
}

func checkFormat(c *conn) (empty bool, err error) {
	var application, version, tables int64
	err = c.query(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`,
		func(r row) { application, version, tables = r.integer(0), r.integer(1), r.integer(2) })
	switch {
	case err != nil:
		return false, fmt.Errorf("%w; check that this user may write the folder, and restore %s from a backup if it is damaged", err, fileName)
	case application == 0 && tables == 0:
		return true, nil
	case application != applicationID:
		return false, fmt.Errorf("%s is another program's database; choose another data_dir", fileName)
	case version > format:
		return false, store.ErrNewerFormat
	}
	return false, nil
}

// claim runs under the write lock, so of two tenants only one can be first.
func claim(path, issuer string) error {
	content, err := textfile.ReadFile(path, 8<<10)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch owner := strings.TrimSpace(string(content)); {
	case owner == "":
		return os.WriteFile(path, []byte(issuer+"\n"), 0o600)
	case strings.TrimSuffix(owner, "/") != strings.TrimSuffix(issuer, "/"):
		return fmt.Errorf("it belongs to the issuer %q, not %q; give each tenant its own data_dir, or, if this is the same tenant under a new issuer, delete the file %s", owner, issuer, path)
	}
	return nil
}
