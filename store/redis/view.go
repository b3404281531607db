package redis

import (
	"context"
	"fmt"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

func (d *db) View(ctx context.Context, shard store.Shard, read func(store.Reader) error) error {
	return d.view(ctx, shard, false, read)
}

func (d *db) view(ctx context.Context, shard store.Shard, recovering bool, read func(store.Reader) error) error {
	if err := backend.CheckShard(shard); err != nil {
		return err
	}
	l := d.lanes[shard]
	return read(&reader{d, shard, l.now(), func(key string) (stored, error) {
		var got fetched
		err := d.readChecked(ctx, shard, recovering, func() (stamp string, err error) {
			got, err = l.records.Ask(ctx, wanted{shard, key})
			return got.stamp, err
		})
		if err != nil {
			return nil, err
		}
		d.guesses.Set(key, got.record)
		return got.record, nil
	}})
}

// wanted is a record that a view is waiting for.
type wanted struct {
	shard store.Shard
	key   string
}

// fetched is a record, with the stamp that its shard had just afterwards.
type fetched struct {
	record stored
	stamp  string
}

// fetchAll reads the records that are wanted from a lane, and then the stamps of their shards.
func (l *lane) fetchAll(batch []wanted) ([]fetched, error) {
	ctx, cancel := context.WithTimeout(l.db.life, tripLimit)
	defer cancel()
	keys := make([]string, len(batch))
	for i, w := range batch {
		keys[i] = w.key
	}
	pipe := l.db.client.Pipeline()
	records := pipe.MGet(ctx, keys...)
	var stamps [store.Shards]stampRead
	for _, w := range batch {
		if stamps[w.shard].reply == nil {
			stamps[w.shard] = l.db.addStampRead(ctx, pipe, w.shard)
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("read from Redis: %w", err)
	}
	found := make([]fetched, len(batch))
	for i, w := range batch {
		found[i] = fetched{storedIn(records.Val()[i]), stamps[w.shard].text()}
	}
	return found, nil
}
