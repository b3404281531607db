package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// stateKey is a hash in each shard, with its stamp and the counts of its commits and its events.
const (
	stateKey    = "shard"
	eventsField = "events"
)

// stamp says which server last held a shard. A commit is made only if that is
// the server that runs it, so no restart or failover goes unnoticed.
type stamp struct {
	// Store is the same random id in all shards of one store.
	Store string `json:"store"`
	// Incomplete is set on the first shard until all the others have a stamp.
	Incomplete bool `json:"incomplete,omitzero"`
	// Server is as [luaServer] gives it, and Commits is the count that it began with.
	Server  string `json:"server"`
	Commits int64  `json:"commits"`
	// Durable is set while that server is known to keep every acknowledged write.
	Durable bool `json:"durable"`
	// Losses counts the times that writes may have been lost, and Recovered
	// those that have been dealt with.
	Losses    int `json:"losses"`
	Recovered int `json:"recovered"`
}

// luaServer sets server to a text that changes with each restart and failover.
const luaServer = `
local about = redis.call('INFO', 'server', 'replication')
local function field(name)
  local _, stop = string.find(about, name .. ':', 1, true)
  return stop and string.match(about, '^%w*', stop + 1) or ''
end
local server = field('\nrole') .. ' ' .. field('\nrun_id') .. ' ' .. field('\nmaster_replid2')
`

// observation is a shard's state as one server reported it.
type observation struct {
	stamp
	// text is the stamp as it is stored, or "" if there is none.
	text, server string
	commits      int64
	// connections is how many the node had made before it asked.
	connections int64
}

func (o *observation) recovering() bool { return o.Losses > o.Recovered }

// shardState is what this node knows of one shard.
type shardState struct {
	// checking is held by whoever is verifying the shard.
	checking chan struct{}
	verified atomic.Pointer[observation]
	// acknowledged is the shard's count of commits at this node's latest one.
	acknowledged atomic.Int64
	// confirmedEvents is a count of the shard's events that the replicas are known to have.
	confirmedEvents atomic.Int64
}

var (
	observeScript = goredis.NewScript(luaServer + `
local state = redis.call('HMGET', KEYS[1], 'stamp', 'commits')
return {server, state[1] or '', state[2] or '0'}`)

	restampScript = goredis.NewScript(evenWhenFull + luaServer + `
if server == ARGV[1] and (redis.call('HGET', KEYS[1], 'stamp') or '') == ARGV[2] then
  redis.call('HSET', KEYS[1], 'stamp', ARGV[3])
end
return 1`)
)

var errUnsettled = errors.New("the Redis primary keeps changing; a failover or a slot migration is under way")

func (d *db) observe(ctx context.Context, shard store.Shard) (*observation, error) {
	o := &observation{connections: d.connections.Load()}
	reply, err := d.quickScript(ctx, shard, observeScript, []string{d.key(shard, stateKey)})
	if err != nil {
		return nil, err
	}
	parts, err := reply.StringSlice()
	if err != nil || len(parts) != 3 {
		return nil, errReply
	}
	o.server, o.text = parts[0], parts[1]
	o.commits, _ = strconv.ParseInt(parts[2], 10, 64)
	if o.text != "" && json.Unmarshal([]byte(o.text), &o.stamp) != nil {
		return nil, backend.ErrDamaged
	}
	return o, nil
}

// restamp replaces the stamp, unless the stamp or the server has changed since seen.
func (d *db) restamp(ctx context.Context, shard store.Shard, seen *observation, next stamp) error {
	text, err := json.Marshal(next)
	if err == nil {
		_, err = d.script(ctx, shard, restampScript, []string{d.key(shard, stateKey)}, seen.server, seen.text, text)
	}
	return err
}

// verify reads a shard's stamp, and renews it if another server now holds the
// shard. It fails if the shard's data is gone.
func (d *db) verify(ctx context.Context, shard store.Shard) (*observation, error) {
	// Many callers can be waiting, and all should learn of an outage soon.
	ctx, cancel := context.WithTimeout(ctx, tripLimit)
	defer cancel()
	state := &d.states[shard]
	select {
	case state.checking <- struct{}{}:
		defer func() { <-state.checking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for range 8 {
		acknowledged := state.acknowledged.Load()
		seen, err := d.observe(ctx, shard)
		if err != nil {
			return nil, err
		}
		if seen.Store != d.id {
			return nil, fmt.Errorf("%w: Redis no longer has the data of namespace %s. "+
				"Stop every node, delete any keys that start with argseal:{%[2]s:, run `argseal restore` with your "+
				"latest backup, and start the nodes again", store.ErrGone, d.namespace)
		}
		durable, err := d.lanes[shard].isDurable(ctx, seen.server)
		if err != nil {
			return nil, err
		}
		next := seen.nextStamp(state.verified.Load(), acknowledged, durable)
		if next == seen.stamp {
			if last := state.verified.Swap(seen); last != nil && last.Losses != seen.Losses {
				state.acknowledged.Store(0)
			}
			return seen, nil
		}
		if err := d.restamp(ctx, shard, seen, next); err != nil {
			return nil, err
		}
	}
	return nil, errUnsettled
}

// nextStamp returns the stamp that the shard should have. last is this node's
// previous observation, if any.
func (o *observation) nextStamp(last *observation, acknowledged int64, durable bool) stamp {
	next := o.stamp
	next.Durable = o.Durable && durable
	lost := false
	if o.server != o.Server {
		lost = !next.Durable
		next.Server = o.server
		next.Commits = o.commits
		next.Durable = durable
	}
	// Even a durable server can be started on an old copy of its files. A node
	// that was running then finds fewer commits than it had been told of.
	if last != nil && o.Losses <= last.Losses &&
		(o.commits < acknowledged || o.Server != last.Server && o.Commits < acknowledged) {
		lost = true
		next.Losses = last.Losses
	}
	if lost {
		next.Losses++
	}
	return next
}

// checkShard returns an error unless the shard may serve, by what this node last
// verified. It asks Redis again if the node has made a new connection since, which may
// lead to another server.
func (d *db) checkShard(ctx context.Context, shard store.Shard, recovering bool) (known *observation, err error) {
	known = d.states[shard].verified.Load()
	if known.recovering() || known.connections != d.connections.Load() {
		known, err = d.verify(ctx, shard)
	}
	if err == nil && known.recovering() && !recovering {
		err = store.ErrRecovering
	}
	return known, err
}

// checkAllShards is checkShard for every shard, and always asks Redis.
func (d *db) checkAllShards(ctx context.Context) (shards [store.Shards]*observation, err error) {
	err = eachShard(func(shard store.Shard) (err error) {
		shards[shard], err = d.verify(ctx, shard)
		if err == nil && shards[shard].recovering() {
			return store.ErrRecovering
		}
		return err
	})
	return shards, err
}

// History counts the times that each shard may have lost writes.
func (d *db) History(ctx context.Context) (store.History, error) {
	var losses [store.Shards]int
	err := eachShard(func(shard store.Shard) error {
		seen, err := d.verify(ctx, shard)
		if err == nil {
			losses[shard] = seen.Losses
		}
		return err
	})
	return store.History(fmt.Sprint(losses)), err
}

// stampRead is a read of a shard's stamp in a pipeline.
type stampRead struct{ reply *goredis.SliceCmd }

// addStampRead uses HMGET, for which a missing stamp is no error of the whole pipeline.
func (d *db) addStampRead(ctx context.Context, pipe goredis.Pipeliner, shard store.Shard) stampRead {
	return stampRead{pipe.HMGet(ctx, d.key(shard, stateKey), "stamp")}
}

// text returns the stamp as it is stored, or "" if there is none or the read failed.
func (r stampRead) text() (stamp string) {
	if fields := r.reply.Val(); len(fields) == 1 {
		stamp, _ = fields[0].(string)
	}
	return stamp
}

// readChecked runs a read that must not come from a shard which is gone or has lost
// writes. read returns the stamp that the shard had just afterwards, and may run again.
func (d *db) readChecked(
	ctx context.Context, shard store.Shard, recovering bool, read func() (stamp string, err error),
) error {
	for range 4 {
		stamp, err := read()
		if err != nil {
			return err
		}
		known, err := d.checkShard(ctx, shard, recovering)
		if err != nil || known.text == stamp {
			return err
		}
		if _, err := d.verify(ctx, shard); err != nil {
			return err
		}
	}
	return errUnsettled
}
