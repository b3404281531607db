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
	judged atomic.Pointer[verdict]
	// epoch plus the monotonic time since born is Redis's clock, in microseconds.
	// The node's own wall clock plays no part.
	born  time.Time
	epoch atomic.Int64

	updates  chan *update
	commands chan *command
	// commits numbers the lane's commits. Only its writer touches it.
	commits int64
}

// maxBatch bounds how long the first in a queue waits for the rest.
const maxBatch = 256

func (d *db) startLane(shard store.Shard) *lane {
	l := &lane{db: d, shard: shard, born: time.Now(), updates: make(chan *update), commands: make(chan *command)}
	d.background.Go(func() { serveBatches(d.life, l.updates, backend.Gather, l.commitAll) })
	d.background.Go(func() { serveBatches(d.life, l.commands, func(int) {}, l.sendAll) })
	return l
}

// serveBatches takes all who are waiting at once. The queue has no buffer, so
// whatever it has taken is always answered.
func serveBatches[T any](life context.Context, queue <-chan T, gather func(last int), serve func([]T)) {
	for batch := []T(nil); ; {
		select {
		case first := <-queue:
			gather(len(batch))
			batch = []T{first}
		case <-life.Done():
			return
		}
		for waiting := true; waiting && len(batch) < maxBatch; {
			select {
			case next := <-queue:
				batch = append(batch, next)
			default:
				waiting = false
			}
		}
		serve(batch)
	}
}

// submit waits for done even if ctx ends meanwhile, so that the caller always
// learns what became of its work.
func submit[T any](ctx context.Context, l *lane, queue chan<- T, work T, done <-chan struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case queue <- work:
		<-done
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-l.db.life.Done():
		return backend.ErrClosed
	}
}

// command is one that needs no replica's word.
type command struct {
	add  func(context.Context, goredis.Pipeliner) goredis.Cmder
	sent goredis.Cmder
	done chan struct{}
}

// send runs one command, in a pipeline with those of other callers. Nil is no error.
func send[C goredis.Cmder](ctx context.Context, l *lane, add func(context.Context, goredis.Pipeliner) C) (result C, err error) {
	c := &command{done: make(chan struct{}), add: func(ctx context.Context, pipe goredis.Pipeliner) goredis.Cmder {
		result = add(ctx, pipe)
		return result
	}}
	if err = submit(ctx, l, l.commands, c, c.done); err == nil && !errors.Is(c.sent.Err(), goredis.Nil) {
		err = c.sent.Err()
	}
	return result, err
}

func (l *lane) sendAll(batch []*command) {
	ctx, cancel := context.WithTimeout(l.db.life, tripLimit)
	defer cancel()
	pipe := l.db.client.Pipeline()
	for _, c := range batch {
		c.sent = c.add(ctx, pipe)
	}
	// A command that was never sent may carry no error, and must not read as a missing key.
	_, err := pipe.Exec(ctx)
	unsent := err != nil && !slices.ContainsFunc(batch, func(c *command) bool { return c.sent.Err() != nil })
	for _, c := range batch {
		if unsent {
			c.sent.SetErr(err)
		}
		close(c.done)
	}
}

func (l *lane) primary(ctx context.Context) (goredis.UniversalClient, error) {
	if cluster, ok := l.db.client.(*goredis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, l.db.key(l.shard, ""))
	}
	return l.db.client, nil
}

func (l *lane) setClock(redisMicros int64) {
	l.epoch.Store(redisMicros - time.Since(l.born).Microseconds())
}

// now is never ahead of Redis's clock, and behind it by about one trip.
func (l *lane) now() time.Time {
	if clock := l.db.options.Clock; clock != nil {
		return clock()
	}
	return time.UnixMicro(l.epoch.Load() + time.Since(l.born).Microseconds())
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
