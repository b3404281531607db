package audit

import (
	"bytes"
	"context"
	"io"

	"github.com/argseal/argseal/internal/audit/archive"
	"github.com/argseal/argseal/internal/text/progress"
	"github.com/argseal/argseal/store"
)

// Migrate rewrites a log of format 1 and its archive in place, and then seals
// what waits in the outbox. Nothing else may use the log meanwhile. If it is
// interrupted, running it again finishes the work. Progress goes to out, if not nil.
func (l *Log) Migrate(ctx context.Context, out io.Writer) error {
	if _, err := l.tip(ctx); err != nil {
		return err
	}
	head, err := l.segments.Head(ctx)
	if err != nil {
		return err
	}
	// The head goes first, since a node of the earlier release stops at it.
	if value := l.convertedHead(head.Value); !bytes.Equal(value, head.Value) {
		if err := l.segments.SetHead(ctx, head.Size, value); err != nil {
			return err
		}
	}
	bar := progress.Start(out, "Converting the audit log", head.Size)
	defer bar.Finish()
	if err := l.migrateArchive(ctx, head, bar); err != nil {
		return err
	}
	outdated := func(visit func(store.Segment) error) error {
		return l.stored(ctx, head.Base, head.Size)(func(segment store.Segment) error {
			if bytes.HasPrefix(segment.Tree, []byte{format}) {
				return nil
			}
			return visit(segment)
		})
	}
	err = l.convert(outdated, func(rewrite store.Rewrite, _ bool) error {
		bar.Set(rewrite.New.End())
		return l.parts.Store.Log().Replace(ctx, rewrite)
	})
	if err == nil {
		_, err = l.seal(ctx)
	}
	return err
}

// outdatedFiles returns the archive files that this log wrote in format 1.
func (l *Log) outdatedFiles() ([]int64, error) {
	return l.segments.Pick(func(first store.Segment) bool {
		_, ours := l.treeOfFormat1(first)
		return ours
	})
}

func (l *Log) migrateArchive(ctx context.Context, head store.Head, bar *progress.Bar) error {
	files, err := l.outdatedFiles()
	if err != nil || len(files) == 0 {
		return err
	}
	// After a crash, the store can still hold what the last file has. The two could
	// no longer be compared once each had been converted.
	end, err := l.segments.End()
	if err == nil {
		err = l.dropArchived(ctx, head.Base, min(end, head.Size))
	}
	if err != nil {
		return err
	}
	return l.convertFiles(ctx, files, func(segment store.Segment, _ bool) error {
		bar.Set(segment.End())
		return nil
	})
}

// convertPutBack converts archive files that were missing when the log was
// migrated. It vouches for no damaged one, since anyone could have written that.
func (l *Log) convertPutBack(ctx context.Context) error {
	files, err := l.outdatedFiles()
	if err != nil || len(files) == 0 {
		return err
	}
	return l.trying(ctx, rewriting, func(ctx context.Context) error {
		return l.convertFiles(ctx, files, func(segment store.Segment, bad bool) error {
			if bad {
				return damaged(segment.First, "begins a segment that was changed")
			}
			return nil
		})
	})
}

// convertFiles leaves a file as it was if accept refuses one of its new segments.
func (l *Log) convertFiles(ctx context.Context, files []int64, accept func(segment store.Segment, damaged bool) error) error {
	for _, first := range files {
		err := l.segments.Convert(ctx, first, func(old archive.Source, add func(store.Segment)) error {
			return l.convert(old, func(rewrite store.Rewrite, damaged bool) error {
				add(rewrite.New)
				return accept(rewrite.New, damaged)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
