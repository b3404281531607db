package redis

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// contendFor is how long a change keeps losing to other nodes before it gives up.
const contendFor = 10 * time.Second

var errContended = errors.New("other nodes kept changing the same records")

// update is one caller's change.
type update struct {
	ctx    context.Context
	shard  store.Shard
	change func(store.Tx) error
	// inRecovery lets the change through while its shard serves no other.
	inRecovery bool
	result     error
	done       chan struct{}
}

func (d *db) Update(ctx context.Context, shard store.Shard, change func(store.Tx) error) error {
	return d.update(ctx, shard, false, change)
}

func (d *db) update(ctx context.Context, shard store.Shard, inRecovery bool, change func(store.Tx) error) error {
	if err := backend.CheckShard(shard); err != nil {
		return err
	}
	if _, err := d.admit(ctx, shard, inRecovery); err != nil {
		return err
	}
	l, u := d.lanes[shard], &update{ctx: ctx, shard: shard, change: change, inRecovery: inRecovery, done: make(chan struct{})}
	if err := l.updates.Submit(ctx, u, u.done); err != nil {
		return err
	}
	return u.result
}

// group is the queued changes of one shard, which commit or run again together.
type group struct {
	shard   store.Shard
	updates []*update
	// known is what Redis has said of keys that were guessed wrongly.
	known map[string]stored
	plan  *plan
	reply *goredis.Cmd
}

// end answers every caller. A refusal too may rest on a write of the group, so it falls with it.
func (g *group) end(err error) {
	for _, u := range g.updates {
		if err != nil {
			u.result = err
		}
		close(u.done)
	}
}

func (l *lane) commitAll(batch []*update) {
	var ordinary, rescues []*update
	for _, u := range batch {
		if u.inRecovery || store.IsRescue(u.ctx) {
			rescues = append(rescues, u)
		} else {
			ordinary = append(ordinary, u)
		}
	}
	l.commitWith(commitScript, ordinary)
	l.commitWith(rescueScript, rescues)
}

func (l *lane) commitWith(script *goredis.Script, batch []*update) {
	byShard := map[store.Shard]*group{}
	for _, u := range batch {
		if byShard[u.shard] == nil {
			byShard[u.shard] = &group{shard: u.shard}
		}
		byShard[u.shard].updates = append(byShard[u.shard].updates, u)
	}
	groups := slices.Collect(maps.Values(byShard))
	var tx backend.Tx
	for began := time.Now(); len(groups) > 0; {
		for _, g := range groups {
			l.run(g, &tx)
		}
		err := l.commit(script, groups)
		var wakes []string
		groups = slices.DeleteFunc(groups, func(g *group) bool {
			again, outcome := false, err
			if err == nil {
				again, outcome = l.settle(g)
			}
			if again && time.Since(began) < contendFor {
				return false
			}
			if again {
				outcome = errContended
			} else if outcome == nil {
				wakes = append(wakes, g.plan.wakes...)
			}
			g.end(outcome)
			return true
		})
		l.db.watchers.Wake(wakes...)
	}
}

// run runs a group's changes one after another, each seeing those before it.
func (l *lane) run(g *group, tx *backend.Tx) {
	p := newPlan(l.db, g.shard, l.now())
	g.plan = p
	fetch := func(key string) (stored, error) { return p.read(key, g.known), nil }
	for _, u := range g.updates {
		if u.result = u.ctx.Err(); u.result != nil {
			continue
		}
		if p.stamped.recovering() && !u.inRecovery {
			u.result = store.ErrRecovering
			continue
		}
		u.result = backend.ErrAlwaysLate
		for range backend.MaxRuns {
			r := &reader{l.db, g.shard, l.now(), fetch}
			if err := tx.Run(g.shard, r, u.change); err != nil {
				u.result = err
				break
			}
			if !backend.Missed(tx.Deadline, l.now()) {
				u.result = nil
				p.add(tx, r.now)
				break
			}
		}
	}
}

func (l *lane) commit(script *goredis.Script, groups []*group) error {
	l.commits++
	return l.write(l.db.life, func(pipe goredis.Pipeliner) {
		for _, g := range groups {
			g.reply = g.plan.send(pipe, script, l.commits)
		}
	})
}

// settle reads the script's reply, and reports whether the group must run again.
func (l *lane) settle(g *group) (again bool, err error) {
	reply, err := g.reply.Slice()
	if err != nil || len(reply) < 2 {
		return false, errReply
	}
	micros, _ := reply[1].(int64)
	l.clock.Set(micros)
	switch outcome, _ := reply[0].(int64); outcome {
	case stampChanged:
		_, err := l.db.verify(l.db.life, g.shard)
		return err == nil, err
	case committed:
		if commits, ok := reply[len(reply)-1].(int64); ok && len(reply) == 3 {
			l.db.states[g.shard].acknowledged.Store(commits)
		}
		for key, record := range g.plan.written {
			l.db.guess(key, record)
		}
		return false, nil
	}
	if g.known == nil {
		g.known = map[string]stored{}
	}
	for pair := range slices.Chunk(reply[2:], 2) {
		key, _ := pair[0].(string)
		record, _ := pair[len(pair)-1].(string)
		g.known[key] = stored(record)
		l.db.guess(key, stored(record))
	}
	return true, nil
}
