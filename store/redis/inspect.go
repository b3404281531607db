package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
)

// inspect runs once, before anything is written.
func (d *db) inspect(ctx context.Context) error {
	formatKey := d.key(tenantShard, "format")
	stored, err := d.client.Get(ctx, formatKey).Result()
	if err != nil && !errors.Is(err, goredis.Nil) {
		return fmt.Errorf("connect to Redis: %w", explain(err))
	}
	if stored != "" && stored != strconv.Itoa(format) {
		return store.ErrNewerFormat
	}
	hidden := false
	for _, l := range d.distinctLanes() {
		visible, err := l.inspect(ctx)
		if err != nil {
			return err
		}
		hidden = hidden || !visible
	}
	if hidden {
		d.log.Warn("this Redis hides CONFIG, so its durability cannot be checked; a token works only once only if it loses no acknowledged write and evicts nothing")
	}
	if d.options.Replicas == nil && slices.ContainsFunc(d.distinctLanes(), (*lane).hasReplicas) {
		d.log.Warn("redis.replicas is not set, so a node that starts while a replica is away will not wait for it; set it to the number of replicas of each primary")
	}
	// A script that fails half way is not undone, so each command in one is tried here first.
	if err := permissionsScript.Run(ctx, d.client, []string{d.key(tenantShard, "try"), formatKey}, format).Err(); err != nil {
		return fmt.Errorf("write to Redis: %w", explain(err))
	}
	return nil
}

var permissionsScript = goredis.NewScript(`
redis.call('TIME')
redis.call('DEL', KEYS[1])
redis.call('GETRANGE', KEYS[1], 0, 0)
for _, command in ipairs({{'ZREM', 'a'}, {'ZADD', 0, 'a'}, {'HDEL', 'a'}, {'HSET', 'a', 'a'}, {'XADD', '*', 'a', 'a'}}) do
  redis.call(command[1], KEYS[1], unpack(command, 2))
  redis.call('DEL', KEYS[1])
end
redis.call('SET', KEYS[2], ARGV[1], 'NX')
return 1`)

// inspect checks the lane's primary, and reports whether it shows its settings.
func (l *lane) inspect(ctx context.Context) (visible bool, err error) {
	primary, err := l.primary(ctx)
	if err != nil {
		return false, fmt.Errorf("connect to Redis: %w", explain(err))
	}
	about, err := readInfo(ctx, primary, "default")
	if err != nil {
		return false, fmt.Errorf("connect to Redis: %w", explain(err))
	}
	now, err := primary.Time(ctx).Result()
	if err != nil {
		return false, fmt.Errorf("connect to Redis: %w", explain(err))
	}
	l.setClock(now.UnixMicro())
	// Any error here means that the server does not say.
	setting := func(name string) string { return primary.ConfigGet(ctx, name).Val()[name] }

	if about.get("role") == "slave" {
		return false, errors.New("this Redis is a replica; put the primary's address in redis.url")
	}
	if policy := cmp.Or(setting("maxmemory-policy"), about.get("maxmemory_policy"), "noeviction"); policy != "noeviction" {
		return false, fmt.Errorf("this Redis has maxmemory-policy %s, so it may evict the record that a token is spent; set maxmemory-policy noeviction", policy)
	}
	appendOnly := setting("appendonly")
	var fixes []string
	if appendOnly == "no" {
		fixes = append(fixes, "appendonly yes")
	}
	if sync := setting("appendfsync"); sync != "" && sync != "always" {
		fixes = append(fixes, "appendfsync always")
	}
	if setting("no-appendfsync-on-rewrite") == "yes" {
		fixes = append(fixes, "no-appendfsync-on-rewrite no")
	}
	allowLoss := l.db.options.AllowLoss
	if len(fixes) > 0 && !allowLoss {
		return false, fmt.Errorf("this Redis can lose acknowledged writes, which could revive a spent token; set %s in its config, or accept that with redis.allow_loss: true", strings.Join(fixes, " and "))
	}
	if len(fixes) > 0 {
		l.db.log.Warn("redis.allow_loss is set: a crash of Redis can revive a spent token", "needs", fixes)
	}
	if appendOnly == "yes" && !allowLoss {
		l.replicas.onDisk = primary.Do(ctx, "WAITAOF", 0, 0, 1).Err() == nil
	}
	l.replicas.observe(about, l.db.options)
	return appendOnly != "", nil
}
