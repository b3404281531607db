package tenant

import (
	"context"
	"errors"
	"io"

	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/audit/backup"
	"github.com/argseal/argseal/internal/config"
)

func (t *Tenant) mountEvidence(ctx context.Context) error {
	if err := backup.CheckWhole(ctx, t.Records); err != nil {
		return err
	}
	t.Audit = audit.New(audit.Parts{Config: t.Config, Store: t.Store, Master: t.Master, Service: t.Service, Records: t.Records, Sign: t.Keys.Sign, Logger: t.Log})
	t.Audit.Mount(t.mux, t.Auth.JSON)
	t.workers = append(t.workers, t.Audit.RunSealer, t.watchStore)
	keys := t.Config.Audit
	if keys.ArchiveDir != "" {
		t.workers = append(t.workers, t.Audit.RunArchiver)
	}
	if keys.Retention > 0 {
		t.workers = append(t.workers, t.Audit.RunRetention)
	}
	if keys.Feed != nil {
		t.workers = append(t.workers, t.Audit.RunFeed)
	}
	return nil
}

// Backup writes the tenant's state to w. Progress goes to out, if not nil.
func (t *Tenant) Backup(ctx context.Context, w, out io.Writer) (*backup.Contents, error) {
	return t.backupParts().Write(ctx, w, out)
}

func (t *Tenant) backupParts() backup.Parts {
	return backup.Parts{Store: t.Store, Master: t.Master, Service: t.Service, Records: t.Records, Audit: t.Audit}
}

// Restore fills the empty store that cfg names from a backup. It opens no whole
// tenant, which would put keys of its own into that store.
func Restore(ctx context.Context, cfg *config.Config, options Options, file io.ReadSeeker, out io.Writer) (contents *backup.Contents, err error) {
	t := newTenant(cfg, options)
	if t.Master, err = ReadMasterKey(cfg); err != nil {
		return nil, errors.Join(errors.New("a backup is restored with the master key of the store that it was made from"), err)
	}
	checked, err := backup.Check(file, t.Master, out)
	if err != nil {
		return nil, err
	}
	if t.Store = options.Store; t.Store == nil {
		if t.Store, err = OpenStore(ctx, cfg, t.options); err != nil {
			return nil, err
		}
	}
	t.openService()
	t.Audit = audit.New(audit.Parts{Config: cfg, Store: t.Store, Master: t.Master, Service: t.Service, Records: t.Records, Logger: t.Log})
	contents, err = t.backupParts().Restore(ctx, checked, out)
	return contents, errors.Join(err, t.Close())
}
