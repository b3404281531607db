package postgres

import (
	"cmp"
	"context"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// update is one caller's change.
type update struct {
	ctx    context.Context
	shard  store.Shard
	gate   gate
	change func(store.Tx) error
	result error
	done   chan struct{}
}

func (d *db) Update(ctx context.Context, shard store.Shard, change func(store.Tx) error) error {
	if err := backend.CheckShard(shard); err != nil {
		return err
	}
	u := &update{ctx: ctx, shard: shard, gate: d.gate, change: change, done: make(chan struct{})}
	if err := d.updates.Submit(ctx, u, u.done); err != nil {
		return err
	}
	return u.result
}

// commitAll commits the queued changes together, and answers each.
func (d *db) commitAll(updates []*update) {
	c := &commit{db: d, updates: updates, told: map[string]stored{}}
	err := backend.ErrAlwaysLate
	for range backend.MaxRuns {
		failure := d.lend(d.life, tripLimit, c.run)
		if !hasCode(failure, codeStale) {
			err = failure
			break
		}
		// Either the deadline has come or the store's condition has changed.
		if _, failure = d.inspect(d.life); failure != nil {
			err = failure
			break
		}
	}
	if err == nil {
		for key, record := range c.plan.written {
			d.guess(key, record)
		}
		d.watchers.Wake(c.plan.wakes...)
	}
	for _, u := range updates {
		// A refusal too may rest on a write of this commit, so it falls with it.
		if err != nil {
			u.result = err
		}
		close(u.done)
	}
}

// commit is some changes on their way into one transaction.
type commit struct {
	db      *db
	updates []*update
	// told is what Postgres has said of keys that were guessed wrongly.
	told map[string]stored
	plan *plan
}

// run first tries the node's guesses, which takes one round trip. If one was
// wrong, it keeps the lock while it runs the changes again, so no other node can
// make it fail for ever.
func (c *commit) run(ctx context.Context, s session) error {
	right, err := c.try(ctx, s, func(b *batch) { b.exec(beginSQL) }, c.finish)
	if right || err != nil {
		return err
	}
	for begin := (*batch).begin; !right && err == nil; begin = func(*batch) {} {
		right, err = c.try(ctx, s, begin, func(*batch) {})
	}
	if err != nil {
		return err
	}
	return s.send(ctx, c.finish)
}

func (c *commit) finish(b *batch) {
	b.exec(`COMMIT`)
	// Transactions that notify commit one at a time, so this gets its own, which flushes nothing.
	b.notify(c.plan.wakes)
}

// try runs the changes and applies them, between two other parts of a batch.
func (c *commit) try(ctx context.Context, s session, before, after func(*batch)) (right bool, err error) {
	d, known := c.db, c.db.known.Load()
	if known.unsafe != "" {
		if known, err = s.inspect(ctx); err != nil {
			return false, err
		}
		if known.unsafe != "" {
			return false, errUnsafe(known.unsafe)
		}
	}
	c.plan = newPlan()
	var tx backend.Tx
	for _, u := range c.updates {
		if u.result = cmp.Or(u.ctx.Err(), d.admit(known, u.gate)); u.result == nil {
			u.result = c.runOne(u, &tx)
		}
	}
	var deadline int64
	if d.options.Clock == nil {
		deadline = backend.Millis(c.plan.deadline)
	} else if backend.Missed(c.plan.deadline, d.now()) {
		// Postgres cannot read a test's clock, so it is given a deadline that has passed.
		deadline = 1
	}
	var key []byte
	var truth stored
	right = true
	err = s.send(ctx, func(b *batch) {
		before(b)
		b.rows(`SELECT * FROM {}.apply($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)`,
			c.plan.arguments(known.mark, deadline), []any{&key, &truth.keep, &truth.version, &truth.value}, func() {
				right, c.told[string(key)] = false, truth
				d.guess(string(key), truth)
			})
		after(b)
	})
	return right, err
}

func (c *commit) guess(key string) stored {
	if truth, told := c.told[key]; told {
		return truth
	}
	return c.db.guesses.Get(key)
}

func (c *commit) runOne(u *update, tx *backend.Tx) error {
	fetch := func(key string) (stored, error) { return c.plan.read(key, c.guess), nil }
	for range backend.MaxRuns {
		now := c.db.now()
		if err := tx.Run(u.shard, &reader{u.shard, now, fetch}, u.change); err != nil {
			return err
		}
		if !backend.Missed(tx.Deadline, c.db.now()) {
			c.plan.add(tx, u.shard, now)
			return nil
		}
	}
	return backend.ErrAlwaysLate
}
