package tenant

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/text/textfile"
	"github.com/argseal/argseal/store"
)

// keyCheck names a note sealed with the master key, by which a store knows its own.
const keyCheck = "master_key_check"

func openMasterKey(ctx context.Context, cfg *config.Config, st store.Store, log *slog.Logger) (*masterkey.Key, error) {
	shard := store.ShardOf(store.Tenant)
	var sealed []byte
	err := st.View(ctx, shard, func(r store.Reader) (err error) {
		sealed, err = r.Note(store.Tenant, keyCheck)
		return err
	})
	if err != nil {
		return nil, err
	}
	key, err := ReadMasterKey(cfg)
	if errors.Is(err, fs.ErrNotExist) && sealed == nil && cfg.DataDir != "" {
		if err := writeNewKey(string(cfg.MasterKeyFile)); err != nil {
			return nil, fmt.Errorf("write the master key: %w", err)
		}
		log.Info("generated the master key; keep a copy apart from the store's backups", "file", cfg.MasterKeyFile)
		key, err = ReadMasterKey(cfg)
	}
	if err == nil && sealed == nil {
		err = st.Update(ctx, shard, func(tx store.Tx) (err error) {
			if sealed, err = tx.Note(store.Tenant, keyCheck); sealed == nil && err == nil {
				sealed = key.Seal(keyCheck, nil)
				tx.PutNote(store.Tenant, keyCheck, sealed, time.Time{})
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if _, err := key.Open(keyCheck, sealed); err != nil {
		return nil, err
	}
	return key, nil
}

// ReadMasterKey returns the key that the config gives or names.
func ReadMasterKey(cfg *config.Config) (*masterkey.Key, error) {
	if cfg.MasterKey != "" {
		return masterkey.Parse(string(cfg.MasterKey))
	}
	text, err := textfile.ReadFile(string(cfg.MasterKeyFile), 1<<10)
	if err != nil {
		return nil, fmt.Errorf("read the master key: %w; put this store's key in that file or in master_key (for a new store on Postgres or Redis, make one with `openssl rand -base64 32` and give it to every node)", err)
	}
	key, err := masterkey.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg.MasterKeyFile, err)
	}
	return key, nil
}

// writeNewKey puts a whole key in place or none, and keeps one that another
// process put there first.
func writeNewKey(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".argseal-key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(masterkey.Generate() + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		// Some file systems have no hard links.
		return os.Rename(file.Name(), path)
	}
	if folder, err := os.Open(dir); err == nil {
		// Windows cannot sync a folder, and has no need to.
		_ = folder.Sync()
		return folder.Close()
	}
	return nil
}
