package redis

import (
	"context"
	"crypto/rand"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// directory is three keys of one slot: the entries by id, the ids in order, and
// each entry's id filed under each of its keys.
type directory struct{ *db }

// perCall keeps one command from holding Redis up.
const perCall = 500

func (d *db) Directory() store.Directory { return directory{d} }

func (d directory) keys() []string {
	return []string{d.key(tenantShard, "entries"), d.key(tenantShard, "entry_ids"), d.key(tenantShard, "entry_keys")}
}

// putScript takes (id, entry) pairs, where an empty entry deletes. An entry is
// its keys and then its value, each after its length, as backend.Pack writes them.
// KEYS[4] names this one call, so that a resent copy cannot undo a later write.
var putScript, rescuePutScript = goredis.NewScript(luaPut), goredis.NewScript(evenWhenFull + luaPut)

const luaPut = `
if not redis.call('SET', KEYS[4], '', 'NX', 'PX', '60000') then return 1 end
local function eachKey(entry, visit)
  local at = 1
  while true do
    local start, size, scale = at, 0, 1
    repeat
      local byte = string.byte(entry, at)
      size, scale, at = size + byte % 128 * scale, scale * 128, at + 1
    until byte < 128
    at = at + size
    if at > #entry then return end
    visit(string.sub(entry, start, at - 1) .. '\0')
  end
end
for i = 1, #ARGV, 2 do
  local id, entry = ARGV[i], ARGV[i + 1]
  local old = redis.call('HGET', KEYS[1], id)
  if old then
    eachKey(old, function(under) redis.call('ZREM', KEYS[3], under .. id) end)
  end
  if entry == '' then
    redis.call('HDEL', KEYS[1], id)
    redis.call('ZREM', KEYS[2], id)
  else
    redis.call('HSET', KEYS[1], id, entry)
    redis.call('ZADD', KEYS[2], '0', id)
    eachKey(entry, function(under) redis.call('ZADD', KEYS[3], '0', under .. id) end)
  end
end
return 1`

func (d directory) Put(ctx context.Context, entries ...store.Entry) error {
	for part := range slices.Chunk(entries, perCall) {
		args := make([]any, 0, 2*len(part))
		for _, e := range part {
			args = append(args, e.ID, backend.Pack(backend.Pack(nil, e.Keys...), e.Value))
		}
		if err := d.put(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (d directory) Delete(ctx context.Context, id string) error {
	return d.put(ctx, id, "")
}

func (d directory) put(ctx context.Context, pairs ...any) error {
	if _, err := d.verify(ctx, tenantShard); err != nil {
		return err
	}
	script := putScript
	if store.IsRescue(ctx) {
		script = rescuePutScript
	}
	_, err := d.script(ctx, tenantShard, script, append(d.keys(), d.key(tenantShard, "put:"+rand.Text())), pairs...)
	return err
}

// Each script that reads answers (id, entry) pairs.
const luaFound = `
local found = {}
local function add(id)
  local entry = redis.call('HGET', KEYS[1], id)
  if entry then
    found[#found + 1] = id
    found[#found + 1] = entry
  end
end
`

var (
	getScript = goredis.NewScript(luaFound + `
for _, id in ipairs(ARGV) do add(id) end
return found`)

	findScript = goredis.NewScript(luaFound + `
for _, key in ipairs(ARGV) do
  for _, filed in ipairs(redis.call('ZRANGEBYLEX', KEYS[3], '[' .. key .. '\0', '(' .. key .. '\1')) do
    add(string.sub(filed, #key + 2))
  end
end
return found`)

	findSomeScript = goredis.NewScript(luaFound + `
local key = ARGV[1]
for _, filed in ipairs(redis.call('ZRANGEBYLEX', KEYS[3], '[' .. key .. '\0', '(' .. key .. '\1', 'LIMIT', 0, ARGV[2])) do
  add(string.sub(filed, #key + 2))
end
return found`)

	listScript = goredis.NewScript(luaFound + `
for _, id in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], '(' .. ARGV[1], '+', 'LIMIT', 0, ARGV[2])) do add(id) end
return found`)
)

func (d directory) Get(ctx context.Context, ids ...string) ([]store.Entry, error) {
	return d.readEach(ctx, getScript, ids, func(id string) string { return id })
}

func (d directory) Find(ctx context.Context, keys ...string) ([]store.Entry, error) {
	return d.readEach(ctx, findScript, keys, func(key string) string { return string(backend.Pack(nil, key)) })
}

func (d directory) FindSome(ctx context.Context, key string, limit int) ([]store.Entry, error) {
	return d.read(ctx, findSomeScript, backend.Pack(nil, key), max(limit, 0))
}

func (d directory) List(ctx context.Context, after string, limit int) ([]store.Entry, error) {
	return d.read(ctx, listScript, after, max(limit, 0))
}

func (d directory) Count(ctx context.Context) (int, error) {
	count, err := d.client.HLen(ctx, d.keys()[0]).Result()
	return int(count), err
}

func (d directory) readEach(
	ctx context.Context, script *goredis.Script, names []string, arg func(string) string,
) (all []store.Entry, err error) {
	for part := range slices.Chunk(names, perCall) {
		args := make([]any, len(part))
		for i, name := range part {
			args[i] = arg(name)
		}
		entries, err := d.read(ctx, script, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return backend.Distinct(all), nil
}

func (d directory) read(ctx context.Context, script *goredis.Script, args ...any) (entries []store.Entry, err error) {
	var reply *goredis.Cmd
	err = d.readChecked(ctx, tenantShard, false, func() (stamp string, err error) {
		reply, stamp, err = d.runWithStamp(ctx, script, args)
		return stamp, err
	})
	if err != nil {
		return nil, err
	}
	pairs, err := reply.StringSlice()
	if err != nil {
		return nil, errReply
	}
	for pair := range slices.Chunk(pairs, 2) {
		entry, err := unpackEntry(pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// runWithStamp runs a script, and reads the shard's stamp just afterwards.
func (d directory) runWithStamp(
	ctx context.Context, script *goredis.Script, args []any,
) (reply *goredis.Cmd, stamp string, err error) {
	var stamped stampRead
	reply, err = byHash(script, func(run evaluate) (*goredis.Cmd, error) {
		return send(ctx, d.lanes[tenantShard], func(ctx context.Context, pipe goredis.Pipeliner) *goredis.Cmd {
			read := run(ctx, pipe, d.keys(), args...)
			stamped = d.addStampRead(ctx, pipe, tenantShard)
			return read
		})
	})
	if err != nil {
		return nil, "", err
	}
	return reply, stamped.text(), nil
}

func unpackEntry(id, packed string) (store.Entry, error) {
	parts, err := backend.Unpack(packed)
	if err != nil || len(parts) == 0 {
		return store.Entry{}, backend.ErrDamaged
	}
	last := len(parts) - 1
	return store.Entry{ID: id, Keys: parts[:last], Value: []byte(parts[last])}, nil
}
