package redis

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// settingAside is the format while the keys of format 1 are being set aside. The
// earlier release takes it for a newer one.
const settingAside = "1 to 2"

// oldUsers is where the directory of format 1 waits. Its records and jobs stay
// in their keys, whose kinds format 2 does not use.
const oldUsers = "format1_users"

// fenceScript takes pairs of keys. It moves each first to its second, and leaves
// a string in its place, on which every command of the earlier release fails.
var fenceScript = goredis.NewScript(evenWhenFull + `
for i = 1, #KEYS, 2 do
  local kind = redis.call('TYPE', KEYS[i]).ok
  if kind ~= 'string' and kind ~= 'none' and KEYS[i + 1] ~= KEYS[i] then redis.call('RENAME', KEYS[i], KEYS[i + 1]) end
  redis.call('SET', KEYS[i], 'moved by the upgrade to format 2')
end
return 1`)

// silenceScript makes each further commit of one earlier node look like a late copy of an old one.
var silenceScript = goredis.NewScript(evenWhenFull + `return redis.call('SET', KEYS[1], '-1e18', 'PX', '86400000')`)

func (d *db) keyCheckOf(ctx context.Context, other *db) ([]byte, error) {
	key := other.key(store.ShardOf(store.Tenant), "n:"+string(backend.Pack(nil, store.Tenant, store.KeyCheck)))
	value, err := d.client.Get(ctx, key).Result()
	if err != nil && !errors.Is(err, goredis.Nil) {
		return nil, err
	}
	_, _, note, err := stored(value).decode()
	return note, err
}

func (d *db) KeyCheck(ctx context.Context) ([]byte, error) { return d.keyCheckOf(ctx, d) }

// setAside shuts out the earlier release. It is safe to run again, and on several nodes.
func (d *db) setAside(ctx context.Context) error {
	if d.options.MayUpgrade == nil {
		return backend.ErrFormat1
	}
	note, err := d.KeyCheck(ctx)
	if err == nil {
		err = d.options.MayUpgrade(note)
	}
	if err != nil {
		return err
	}
	setFormat := func(format string) error {
		_, err := d.script(ctx, tenantShard, probeScript, []string{d.key(tenantShard, formatKey)}, format)
		return err
	}
	if err := setFormat(settingAside); err != nil {
		return err
	}
	for _, l := range d.distinctLanes() {
		if err := l.silenceEarlierNodes(ctx); err != nil {
			return err
		}
	}
	if err := eachShard(func(shard store.Shard) error { return d.fence(ctx, shard) }); err != nil {
		return err
	}
	return setFormat(strconv.Itoa(store.Format))
}

func (l *lane) silenceEarlierNodes(ctx context.Context) error {
	primary, err := l.primary(ctx)
	if err != nil {
		return err
	}
	marks := primary.Scan(ctx, 0, l.everyShard()+"mark:*", 10_000).Iterator()
	for mark := range marks.Vals(ctx) {
		if err := silenceScript.Eval(ctx, primary, []string{mark}).Err(); err != nil {
			return err
		}
	}
	return marks.Err()
}

func (d *db) fence(ctx context.Context, shard store.Shard) error {
	names := []string{"outbox", outboxKey, "list", "list", "leaving", "leaving"}
	if shard == tenantShard {
		names = append(names, "users", oldUsers, "user_ids", "user_ids", "user_keys", "user_keys")
	}
	for i, name := range names {
		names[i] = d.key(shard, name)
	}
	_, err := d.script(ctx, shard, fenceScript, names)
	return err
}

func (d *db) Drain(ctx context.Context, keep func(store.Batch) error) error {
	var shards [store.Shards]*observation
	err := eachShard(func(shard store.Shard) (err error) {
		shards[shard], err = d.verify(ctx, shard)
		return err
	})
	if err != nil {
		return err
	}
	err = d.scanKeys(ctx, shards, "[an]:*", func(s *laneScan, keys []string) error {
		records, err := s.records(ctx, keys, "a:")
		if err == nil {
			err = keep(store.Batch{Records: records})
		}
		if err != nil {
			return err
		}
		return s.client.Unlink(ctx, keys...).Err()
	})
	if err != nil {
		return err
	}
	err = d.scanKeys(ctx, shards, "q:*", func(_ *laneScan, keys []string) (err error) {
		for i := 0; i < len(keys) && err == nil; i++ {
			err = d.drainQueue(ctx, keys[i], keep)
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.drainUsers(ctx, keep)
}

func (d *db) drainQueue(ctx context.Context, key string, keep func(store.Batch) error) error {
	shard := store.Shard(slices.IndexFunc(d.prefixes[:], func(prefix string) bool { return strings.HasPrefix(key, prefix) }))
	_, queue, _ := strings.Cut(key, "}:q:")
	for {
		members, err := d.client.ZRange(ctx, key, 0, perCall-1).Result()
		if err != nil || len(members) == 0 {
			return err
		}
		jobs, done := make([]store.Job, len(members)), make([]any, len(members))
		for i, member := range members {
			if jobs[i], err = jobOf(shard, queue, member); err != nil {
				return err
			}
			done[i] = member
		}
		if err := keep(store.Batch{Jobs: jobs}); err != nil {
			return err
		}
		if err := d.client.ZRem(ctx, key, done...).Err(); err != nil {
			return err
		}
	}
}

// drainUsers goes on until the hash is gone, whatever a failover does to its cursor.
func (d *db) drainUsers(ctx context.Context, keep func(store.Batch) error) error {
	key := d.key(tenantShard, oldUsers)
	for cursor := uint64(0); ; {
		pairs, next, err := d.client.HScan(ctx, key, cursor, "", perCall).Result()
		if err != nil || cursor == 0 && next == 0 && len(pairs) == 0 {
			return err
		}
		var entries []store.Entry
		var ids []string
		for pair := range slices.Chunk(pairs, 2) {
			entry, err := unpackEntry(pair[0], pair[1])
			if err != nil {
				return err
			}
			entries, ids = append(entries, entry), append(ids, entry.ID)
		}
		if cursor = next; len(ids) == 0 {
			continue
		}
		if err := keep(store.Batch{Entries: entries}); err != nil {
			return err
		}
		if err := d.client.HDel(ctx, key, ids...).Err(); err != nil {
			return err
		}
	}
}
