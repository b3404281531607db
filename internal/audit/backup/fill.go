package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/argseal/argseal/internal/records/codec"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/sealed"
)

// IsEmpty reports whether a store has no record, user or event. Its wrapped keys do not count.
func IsEmpty(ctx context.Context, st store.Store) (bool, error) {
	err := st.Scan(ctx, func(store.Record) error { return ErrNotEmpty })
	if errors.Is(err, ErrNotEmpty) || errors.Is(err, sealed.ErrTampered) {
		return false, nil
	}
	users, failedCount := st.Directory().Count(ctx)
	head, failedHead := st.Log().Head(ctx)
	return users == 0 && head.Size == 0, cmp.Or(err, failedCount, failedHead)
}

// fill writes a batch of either format to a store that nothing serves from yet.
func fill(ctx context.Context, st store.Store, batch store.Batch) error {
	var shards [store.Shards]store.Batch
	for _, r := range batch.Records {
		if r.Approval != "" && r.Request == nil {
			if err := splitFormat1(&r); err != nil {
				return err
			}
		}
		if shard := &shards[store.ShardOf(r.User)]; r.Note != store.KeyCheck {
			shard.Records = append(shard.Records, r)
		}
	}
	for _, job := range batch.Jobs {
		shards[job.Shard].Jobs = append(shards[job.Shard].Jobs, job)
	}
	// Changes that are made at the same time share a flush to disk.
	var work errgroup.Group
	for shard, part := range shards {
		if len(part.Records)+len(part.Jobs) > 0 {
			work.Go(func() error {
				return st.Update(ctx, store.Shard(shard), func(tx store.Tx) error { return put(tx, part) })
			})
		}
	}
	work.Go(func() error { return st.Directory().Put(ctx, batch.Entries...) })
	return work.Wait()
}

func put(tx store.Tx, part store.Batch) error {
	for _, job := range part.Jobs {
		tx.Schedule(job, 0)
	}
	for _, r := range part.Records {
		switch {
		case !r.Keep.IsZero() && !tx.Now().Before(r.Keep):
		case r.Approval == "":
			tx.PutNote(r.User, r.Note, r.Value, r.Keep)
		default:
			// One that is there may have moved on, if this batch comes late from a process that was frozen.
			state, err := tx.Approval(r.Approval)
			if err != nil {
				return err
			}
			if state == nil {
				tx.PutApproval(r.User, r.Approval, r.Request, r.Value, r.Keep)
			}
		}
	}
	return nil
}

// splitFormat1 takes the request out of an approval that was stored as one object.
func splitFormat1(r *store.Record) error {
	members, err := codec.Decode[map[string]jsontext.Value](r.Value)
	if err != nil {
		return fmt.Errorf("approval %s: %w", r.Approval, err)
	}
	r.Request = (*members)["request"]
	delete(*members, "request")
	r.Value, err = codec.Encode(members)
	return err
}
