package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// batchSize is how many records or users go to the store together.
const batchSize = 256

// restoring is set from a restore's first write to its last. In between, the
// store holds approvals that are still open, so nothing may serve from it.
var restoring = records.Define[bool]("restoring", records.BackedUp, records.Impersonal)

var errNotEmpty = errors.New("the store or the archive folder is not empty, and a restore overwrites nothing; point the config at a new data_dir or Redis database, and an empty audit.archive_dir, and run nothing else on them first")

// CheckWhole returns an error for a store whose restore has not finished.
func CheckWhole(ctx context.Context, db *records.DB) error {
	unfinished, err := restoring.Read(ctx, db, store.Tenant)
	if err == nil && *unfinished {
		return errors.New("a restore into this store has not finished; wait for it, or, if it was interrupted, restore again into an empty store")
	}
	return err
}

// Checked is a backup that has been read to its end and found intact.
type Checked struct {
	file io.ReadSeeker
	size int64
	// head is that of the log.
	head []byte
}

// Check reads a whole backup, and writes nothing. Progress goes to out, if not nil.
func Check(file io.ReadSeeker, master *masterkey.Key, out io.Writer) (c *Checked, err error) {
	c = &Checked{file: file}
	if c.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, fmt.Errorf("a backup is read twice, so it must be a file and not a pipe: %w", err)
	}
	return c, c.each(master, progress.Start(out, "Checking", c.size), func(k kind, fields [][]byte) error {
		if k == kindHead {
			c.head = fields[1]
		}
		return nil
	})
}

func (c *Checked) each(master *masterkey.Key, bar *progress.Bar, visit func(kind, [][]byte) error) error {
	defer bar.Finish()
	if _, err := c.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return read(c.file, master, func(k kind, fields [][]byte, size int) error {
		bar.Add(int64(size))
		return visit(k, fields)
	})
}

// loader writes a backup's frames to the store.
type loader struct {
	Parts
	backup   *Checked
	contents Contents
	// settled is the log's size when the first record was read.
	settled int64
	records [store.Shards][]store.Record
	users   []store.Entry
}

// Restore fills an empty store, and cancels whatever the backup left open.
func (p Parts) Restore(ctx context.Context, backup *Checked, out io.Writer) (*Contents, error) {
	if err := p.claim(ctx); err != nil {
		return nil, err
	}
	l := &loader{Parts: p, backup: backup}
	for _, step := range []func() error{
		func() error {
			return backup.each(p.Master, progress.Start(out, "Restoring", backup.size), func(k kind, fields [][]byte) error { return l.load(ctx, k, fields) })
		},
		func() error { return l.flush(ctx, 1) },
		func() error { return l.catchUp(ctx) },
		func() error { return l.cancelOpen(ctx) },
		func() error { return l.finish(ctx) },
	} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("%w; the restore is unfinished, so run it again into an empty store", err)
		}
	}
	return &l.contents, nil
}

// claim marks the store as being restored, if it is empty.
func (p Parts) claim(ctx context.Context) error {
	if err := p.Store.Scan(ctx, func(store.Record) error { return errNotEmpty }); err != nil {
		return err
	}
	users, err := p.Store.Directory().Count(ctx)
	if err != nil {
		return err
	}
	if empty, err := p.Audit.Empty(ctx); err != nil {
		return err
	} else if !empty || users > 0 {
		return errNotEmpty
	}
	return p.Records.Change(ctx, store.Tenant, func(c *records.Change) error {
		taken, err := restoring.Get(c)
		if err == nil && *taken {
			return errNotEmpty
		}
		restoring.Put(c, new(true), time.Time{})
		return err
	})
}

func (l *loader) load(ctx context.Context, k kind, fields [][]byte) error {
	switch k {
	case kindStart:
		l.contents.Made, l.settled = time.UnixMilli(numberOf(fields[0])).UTC(), numberOf(fields[1])
	case kindApproval, kindNote:
		r := store.Record{User: string(fields[0]), Note: string(fields[1]), Value: fields[3]}
		if k == kindApproval {
			r.Approval, r.Note = r.Note, ""
			l.contents.Approvals++
		}
		if keep := numberOf(fields[2]); keep != 0 {
			r.Keep = time.UnixMilli(keep)
		}
		l.hold(r)
	case kindUser:
		entry := store.Entry{ID: string(fields[0]), Value: fields[1]}
		for _, key := range fields[2:] {
			entry.Keys = append(entry.Keys, string(key))
		}
		l.users = append(l.users, entry)
		l.contents.Users++
	case kindSegment:
		segment := store.Segment{First: numberOf(fields[0]), Count: numberOf(fields[1]), Tree: fields[2], Events: fields[3]}
		l.contents.Events = segment.End()
		return l.Audit.Load(ctx, segment, l.backup.head)
	}
	return l.flush(ctx, batchSize)
}

func (l *loader) hold(r store.Record) {
	shard := store.ShardOf(r.User)
	l.records[shard] = append(l.records[shard], r)
}

// flush writes each batch that has reached the given size.
func (l *loader) flush(ctx context.Context, size int) error {
	for shard, records := range l.records {
		if len(records) < size {
			continue
		}
		err := l.Store.Update(ctx, store.Shard(shard), func(tx store.Tx) error {
			for _, r := range records {
				put(tx, r)
			}
			return nil
		})
		if l.records[shard] = nil; err != nil {
			return err
		}
	}
	if len(l.users) < size {
		return nil
	}
	users := l.users
	l.users = nil
	return l.Store.Directory().Put(ctx, users...)
}

func put(tx store.Tx, r store.Record) {
	switch {
	case !r.Keep.IsZero() && !tx.Now().Before(r.Keep):
	case r.Approval != "":
		tx.PutApproval(r.User, r.Approval, r.Value, r.Keep)
	default:
		tx.PutNote(r.User, r.Note, r.Value, r.Keep)
	}
}
