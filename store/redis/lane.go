package redis

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// lane is the way to one primary. What is queued on it travels together, and
// shares one round trip and one flush to disk. In a Cluster each shard has its
// own, so that a dead primary holds up no other.
type lane struct {
	db *db
	// shard is one of those that the lane serves.
	shard    store.Shard
	replicas replicas
	// judged is the latest verdict on the primary's settings.
	judged atomic.Pointer[durability]
	clock  backend.Clock

	updates  *backend.Queue[*backend.Update]
	commands backend.Batcher[command, goredis.Cmder]
	records  backend.Batcher[wanted, fetched]
	paces    backend.Batcher[use, bool]
	// commits numbers the lane's commits. Only its writer touches it.
	commits int64
}

func (d *db) startLane(shard store.Shard) *lane {
	l := &lane{
		db:       d,
		shard:    shard,
		updates:  backend.NewQueue[*backend.Update](d.life),
		commands: backend.NewBatcher[command, goredis.Cmder](d.life),
		records:  backend.NewBatcher[wanted, fetched](d.life),
		paces:    backend.NewBatcher[use, bool](d.life),
	}
	d.background.Go(func() { l.updates.Serve(backend.Gather, l.commitAll) })
	d.background.Go(func() { l.commands.Serve(l.sendAll) })
	d.background.Go(func() { l.records.Serve(l.fetchAll) })
	d.background.Go(func() { l.paces.Serve(replays{d}.takePaces) })
	return l
}

// command adds to a pipeline a command that does not wait for the replicas.
type command func(context.Context, goredis.Pipeliner) goredis.Cmder

// send runs one command, in a pipeline with those of other callers. Nil is no error.
func send[C goredis.Cmder](
	ctx context.Context, l *lane, add func(context.Context, goredis.Pipeliner) C,
) (result C, err error) {
	sent, err := l.commands.Ask(ctx, func(ctx context.Context, pipe goredis.Pipeliner) goredis.Cmder {
		result = add(ctx, pipe)
		return result
	})
	if err == nil && !errors.Is(sent.Err(), goredis.Nil) {
		err = sent.Err()
	}
	return result, whenFull(err)
}

func (l *lane) sendAll(batch []command) ([]goredis.Cmder, error) {
	ctx, cancel := context.WithTimeout(l.db.life, tripLimit)
	defer cancel()
	pipe := l.db.client.Pipeline()
	sent := make([]goredis.Cmder, len(batch))
	for i, add := range batch {
		sent[i] = add(ctx, pipe)
	}
	_, err := pipe.Exec(ctx)
	if slices.ContainsFunc(sent, func(c goredis.Cmder) bool { return c.Err() != nil }) {
		// Each caller judges the error of their own command.
		return sent, nil
	}
	// A command that was never sent may carry no error, and must not read as a missing key.
	return sent, err
}

func (l *lane) primary(ctx context.Context) (goredis.UniversalClient, error) {
	if cluster, ok := l.db.client.(*goredis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, l.db.key(l.shard, ""))
	}
	return l.db.client, nil
}

func (l *lane) now() time.Time {
	if clock := l.db.options.Clock; clock != nil {
		return clock()
	}
	return l.clock.Now()
}

// clockArg is the first argument of a script that begins with [luaClock].
func (d *db) clockArg() string {
	if d.options.Clock == nil {
		return ""
	}
	return strconv.FormatInt(d.options.Clock().UnixMilli(), 10)
}

// luaClock sets micros to Redis's time, and now to the store's in milliseconds.
const luaClock = `
local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = tonumber(ARGV[1]) or math.floor(micros / 1000)
`
