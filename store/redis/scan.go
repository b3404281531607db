package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

var errScanInterrupted = errors.New("a restart, a failover or a slot migration of Redis interrupted the reading of all records; try again when it is over")

// Scan goes through each primary's keys. SCAN may give a key twice while Redis
// resizes its table, so a visitor must not mind a repeat.
func (d *db) Scan(ctx context.Context, visit func(store.Record) error) error {
	shards, err := d.admitAll(ctx)
	if err != nil {
		return err
	}
	return d.scan(ctx, shards, visit)
}

// scan visits the records of the shards that have an observation.
func (d *db) scan(ctx context.Context, shards [store.Shards]*observation, visit func(store.Record) error) error {
	for _, l := range d.distinctLanes() {
		s := &laneScan{lane: l, visit: visit}
		for shard, seen := range shards {
			if seen != nil && d.lanes[shard] == l {
				s.shards[shard], s.keys = seen, append(s.keys, d.key(store.Shard(shard), stateKey))
				s.server, s.stamps = seen.server, append(s.stamps, seen.text)
			}
		}
		if len(s.keys) == 0 {
			continue
		}
		s.keys = append(s.keys, d.key(l.shard, "absent"))
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// laneScan reads one primary. A cursor means nothing to another server, and SCAN
// does not see keys that have migrated, so each step proves that neither happened.
type laneScan struct {
	*lane
	visit  func(store.Record) error
	shards [store.Shards]*observation

	// server, keys and stamps are the input of unchangedScript.
	server string
	keys   []string
	stamps []any
}

// unchangedScript checks the server and its stamps. Its last key never exists,
// and a Cluster refuses a command on a missing key while the slot is migrating.
var unchangedScript = goredis.NewScript(luaServer + `
for i = 2, #ARGV do
  if redis.call('HGET', KEYS[i - 1], 'stamp') ~= ARGV[i] then return 0 end
end
return server == ARGV[1] and 1 or 0`)

func (s *laneScan) check(ctx context.Context, pipe goredis.Pipeliner) *goredis.Cmd {
	return unchangedScript.Eval(ctx, pipe, s.keys, append([]any{s.server}, s.stamps...)...)
}

func scanOutcome(unchanged *goredis.Cmd, err error) error {
	if slices.ContainsFunc([]string{"ASK", "MOVED", "TRYAGAIN"}, func(code string) bool { return goredis.HasErrorPrefix(err, code) }) {
		return errScanInterrupted
	}
	if err != nil {
		return fmt.Errorf("read all records from Redis: %w", err)
	}
	if same, _ := unchanged.Bool(); !same {
		return errScanInterrupted
	}
	return nil
}

// step runs read and then the check, on one connection.
func (s *laneScan) step(ctx context.Context, primary goredis.UniversalClient, read func(goredis.Pipeliner)) error {
	pipe := primary.Pipeline()
	read(pipe)
	unchanged := s.check(ctx, pipe)
	_, err := pipe.Exec(ctx)
	return scanOutcome(unchanged, err)
}

func (s *laneScan) run(ctx context.Context) error {
	primary, err := s.primary(ctx)
	if err != nil {
		return err
	}
	pattern := s.db.prefixes[s.shard]
	if len(s.db.distinctLanes()) == 1 {
		pattern = strings.TrimSuffix(pattern, "0}:") + "*}:"
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		var page *goredis.ScanCmd
		if err := s.step(ctx, primary, func(pipe goredis.Pipeliner) { page = pipe.Scan(ctx, cursor, pattern+"[an]:*", 256) }); err != nil {
			return err
		}
		var keys []string
		keys, cursor = page.Val()
		if err := s.visitKeys(ctx, primary, keys); err != nil {
			return err
		}
	}
	if !s.hasReplicas() {
		return nil
	}
	// A primary that has been replaced, and does not know it yet, has lost a replica.
	var unchanged *goredis.Cmd
	err = s.confirm(ctx, func(pipe goredis.Pipeliner) { unchanged = s.check(ctx, pipe) })
	return scanOutcome(unchanged, err)
}

func (s *laneScan) visitKeys(ctx context.Context, primary goredis.UniversalClient, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	// One server takes keys of any slot, and in a Cluster these are all of one shard.
	var values *goredis.SliceCmd
	if err := s.step(ctx, primary, func(pipe goredis.Pipeliner) { values = pipe.MGet(ctx, keys...) }); err != nil {
		return err
	}
	for i, key := range keys {
		text, _ := values.Val()[i].(string)
		record, err := s.decodeRecord(key, stored(text))
		if err == nil && record.Value != nil && s.shards[store.ShardOf(record.User)] != nil {
			err = s.visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeRecord returns a record with no Value if the key holds no live one.
func (l *lane) decodeRecord(key string, data stored) (store.Record, error) {
	_, name, _ := strings.Cut(key, "}:")
	id, isApproval := strings.CutPrefix(name, approvalKind)
	packed, isNote := strings.CutPrefix(name, noteKind)
	if !isApproval && !isNote {
		return store.Record{}, nil
	}
	user, keep, value, err := data.decode()
	record := store.Record{User: user, Approval: id, Value: backend.Live(value, keep, l.now()), Keep: backend.Time(keep)}
	if err != nil || isApproval {
		return record, err
	}
	parts, err := backend.Unpack(packed)
	if err != nil || len(parts) != 2 {
		return record, backend.ErrDamaged
	}
	record.Approval, record.Note = "", parts[1]
	return record, nil
}
