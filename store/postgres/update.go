package postgres

import (
	"context"
	"time"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// update is one caller's change.
type update struct {
	ctx    context.Context
	gate   gate
	change func(store.Tx) error
	result error
	done   chan struct{}
}

func (d *db) Update(ctx context.Context, shard store.Shard, change func(store.Tx) error) error {
	if err := backend.CheckShard(shard); err != nil {
		return err
	}
	u := &update{ctx: ctx, gate: d.gate, change: change, done: make(chan struct{})}
	if err := d.queues[shard].Submit(ctx, u, u.done); err != nil {
		return err
	}
	return u.result
}

// commitAll runs a shard's queued changes in one transaction, and answers each.
func (d *db) commitAll(shard store.Shard, updates []*update) {
	err := backend.ErrAlwaysLate
	for range backend.MaxRuns {
		var c *commit
		failure := d.lend(d.life, tripLimit, func(ctx context.Context, s session) error {
			c = &commit{session: s, shard: shard, known: map[recordKey]stored{}}
			return c.run(ctx, updates)
		})
		if failure == nil {
			d.watchers.Wake(c.wakes...)
		}
		if c == nil || !c.late {
			err = failure
			break
		}
	}
	for _, u := range updates {
		// A refusal too may rest on a write of this commit, so it falls with it.
		if err != nil {
			u.result = err
		}
		close(u.done)
	}
}

// commit is one transaction on one shard.
type commit struct {
	session
	shard store.Shard
	// known is what the changes have read and written.
	known map[recordKey]stored
	// failed is kept so that a change cannot commit on a read that it ignored.
	failed error

	// done are the runs that succeeded, each with its time.
	done     []finishedRun
	lastSeq  int64
	deadline time.Time
	wakes    []string
	// late is set if the transaction was given up for missing its deadline.
	late bool
}

type finishedRun struct {
	*backend.Tx
	now time.Time
}

// recordKey names an approval by its id alone, and a note by its owner and name.
type recordKey struct{ approval, owner, note string }

func (c *commit) run(ctx context.Context, updates []*update) error {
	condition, err := c.begin(ctx, func(b *batch) {
		b.row(`SELECT last_seq FROM {}.shards WHERE shard = $1 FOR UPDATE`, []any{int16(c.shard)}, &c.lastSeq)
	})
	if err != nil {
		return err
	}
	for _, u := range updates {
		if u.result = u.ctx.Err(); u.result == nil {
			u.result = c.db.admit(condition, u.gate)
		}
		if u.result == nil {
			u.result = c.runOne(ctx, u.change)
		}
		if c.failed != nil {
			return c.failed
		}
	}
	if c.late = backend.Missed(c.deadline, c.db.now()); c.late {
		return backend.ErrAlwaysLate
	}
	err = c.send(ctx, c.write)
	c.late = hasCode(err, codeLate)
	return err
}

func (c *commit) runOne(ctx context.Context, change func(store.Tx) error) error {
	fetch := func(key recordKey) (stored, error) {
		found, known := c.known[key]
		if !known && c.failed == nil {
			c.failed = c.send(ctx, func(b *batch) { b.record(key, &found) })
			c.known[key] = found
		}
		return found, c.failed
	}
	for range backend.MaxRuns {
		run := finishedRun{new(backend.Tx), c.db.now()}
		if err := run.Run(c.shard, &reader{c.shard, run.now, fetch}, change); err != nil {
			return err
		}
		if backend.Missed(run.Deadline, c.db.now()) {
			continue
		}
		for _, w := range run.Writes {
			key := recordKey{approval: w.Approval}
			if w.Approval == "" {
				key = recordKey{owner: w.User, note: w.Note}
			}
			c.known[key] = stored{backend.Millis(w.Keep), w.Value}
		}
		c.done, c.wakes, c.deadline = append(c.done, run), append(c.wakes, run.Wakes...), backend.Earlier(c.deadline, run.Deadline)
		return nil
	}
	return backend.ErrAlwaysLate
}

func (c *commit) write(b *batch) {
	seq := c.lastSeq
	for _, run := range c.done {
		for i := range run.Writes {
			b.writeRecord(&run.Writes[i])
		}
		for _, job := range run.Jobs {
			b.writeJob(job, run.now)
		}
		for _, e := range run.Events {
			seq++
			b.exec(`INSERT INTO {}.outbox VALUES ($1, $2, $3, $4, $5, $6)`, int16(c.shard), seq, e.Time.UnixMilli(), raw(e.Type), raw(e.Approval), backend.NotNil(e.Body))
		}
	}
	if seq != c.lastSeq {
		b.exec(`UPDATE {}.shards SET last_seq = $2 WHERE shard = $1`, int16(c.shard), seq)
	}
	if !c.deadline.IsZero() && c.db.options.Clock == nil {
		b.exec(`SELECT {}.require_before($1)`, c.deadline.UnixMilli())
	}
	b.exec(`COMMIT`)
	// Transactions that notify commit one at a time, so this gets its own, which flushes nothing.
	b.notify(c.wakes)
}

func (b *batch) writeRecord(w *backend.Write) {
	switch {
	case w.Approval != "" && w.Value == nil:
		b.exec(`DELETE FROM {}.approvals WHERE id = $1`, raw(w.Approval))
	case w.Approval != "":
		b.exec(`INSERT INTO {}.approvals VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET owner = $2, keep = $3, value = $4`,
			raw(w.Approval), raw(w.User), backend.Millis(w.Keep), w.Value)
	case w.Value == nil:
		b.exec(`DELETE FROM {}.notes WHERE owner = $1 AND name = $2`, raw(w.User), raw(w.Note))
	default:
		b.exec(`INSERT INTO {}.notes VALUES ($1, $2, $3, $4) ON CONFLICT (owner, name) DO UPDATE SET keep = $3, value = $4`,
			raw(w.User), raw(w.Note), backend.Millis(w.Keep), w.Value)
	}
}
