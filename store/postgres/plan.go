package postgres

import (
	"math/rand/v2"
	"time"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// takeTurn is the lock that a tenant's commits hold, so that each sees all before it.
const takeTurn = `pg_advisory_xact_lock('{}.records'::regclass::oid::integer, 0)`

// applyFunction checks a plan's reads and its deadline, and then makes its
// writes. If a read was wrong, it writes nothing and returns the true rows. One
// statement thus carries any number of changes, and its own are planned once.
const applyFunction = `
CREATE FUNCTION {}.apply(
	known_mark text, deadline bigint, read_keys bytea[], read_versions bigint[], deleted bytea[],
	keys bytea[], owners bytea[], keeps bigint[], versions bigint[], contents bytea[],
	queues bytea[], dues bigint[], subjects bytea[], details bytea[], job_shards smallint[], leases bigint[],
	shards smallint[], times bigint[], types bytea[], approvals bytea[], bodies bytea[])
RETURNS TABLE (wrong_key bytea, true_keep bigint, true_version bigint, true_value bytea) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE last_seq bigint;
BEGIN
	PERFORM ` + takeTurn + `;
	IF known_mark IS DISTINCT FROM (SELECT ` + currentMark + ` FROM {}.store) OR deadline > 0 AND clock_timestamp() >= to_timestamp(deadline / 1000.0) THEN
		RAISE SQLSTATE '` + codeStale + `' USING MESSAGE = 'argseal runs this change again';
	END IF;
	RETURN QUERY SELECT seen.key, coalesce(r.keep, 0), coalesce(r.version, 0), r.value
		FROM unnest(read_keys, read_versions) AS seen (key, version) LEFT JOIN {}.records r USING (key) WHERE coalesce(r.version, 0) <> seen.version;
	IF FOUND THEN RETURN; END IF;
	IF cardinality(deleted) > 0 THEN
		DELETE FROM {}.records WHERE key = ANY (deleted);
	END IF;
	IF cardinality(keys) > 0 THEN
		INSERT INTO {}.records SELECT * FROM unnest(keys, owners, keeps, versions, contents)
			ON CONFLICT (key) DO UPDATE SET keep = excluded.keep, version = excluded.version, value = excluded.value;
	END IF;
	IF -1 = ANY (leases) THEN
		DELETE FROM {}.jobs j USING unnest(queues, dues, subjects, details, job_shards, leases) AS w (queue, due, subject, detail, shard, lease)
			WHERE w.lease < 0 AND (j.queue, j.due, j.subject, j.detail, j.shard) = (w.queue, w.due, w.subject, w.detail, w.shard);
	END IF;
	IF 0 <= ANY (leases) THEN
		INSERT INTO {}.jobs SELECT * FROM unnest(queues, dues, subjects, details, job_shards, leases) AS w (queue, due, subject, detail, shard, lease) WHERE w.lease >= 0
			ON CONFLICT (queue, due, subject, detail, shard) DO UPDATE SET leased_until = excluded.leased_until WHERE excluded.leased_until > 0;
	END IF;
	IF cardinality(shards) > 0 THEN
		UPDATE {}.outbox_end SET seq = seq + cardinality(shards) RETURNING seq - cardinality(shards) INTO last_seq;
		INSERT INTO {}.outbox SELECT last_seq + e.place, e.shard, e.millis, e.kind, e.approval, e.body
			FROM unnest(shards, times, types, approvals, bodies) WITH ORDINALITY AS e (shard, millis, kind, approval, body, place);
	END IF;
END $$`

// finished is the lease by which apply knows a job that is to be removed.
const finished = -1

// plan is what one run of some changes read and wrote.
type plan struct {
	// seen is what the changes read, and written is what they left.
	seen, written map[string]stored
	// removed are the jobs that were finished. added has the lease of each that was scheduled after that.
	removed  map[store.Job]bool
	added    map[store.Job]int64
	events   []store.Queued
	wakes    []string
	deadline time.Time
}

func newPlan() *plan {
	return &plan{seen: map[string]stored{}, written: map[string]stored{}, removed: map[store.Job]bool{}, added: map[store.Job]int64{}}
}

func (p *plan) read(key string, guess func(string) stored) stored {
	if record, known := p.written[key]; known {
		return record
	}
	if _, known := p.seen[key]; !known {
		p.seen[key] = guess(key)
	}
	return p.seen[key]
}

func (p *plan) add(tx *backend.Tx, shard store.Shard, now time.Time) {
	p.deadline, p.wakes = backend.Earlier(p.deadline, tx.Deadline), append(p.wakes, tx.Wakes...)
	for _, w := range tx.Writes {
		key := noteKey(w.User, w.Note)
		if w.Approval != "" {
			key = stateKind + w.Approval
		}
		p.put(key, w.User, backend.Millis(w.Keep), w.Value)
		if w.Approval != "" && (w.Request != nil || w.Value == nil) {
			p.put(requestKind+w.Approval, "", 0, w.Request)
		}
	}
	for _, w := range tx.Jobs {
		switch {
		case w.Finished:
			p.removed[w.Job] = true
			delete(p.added, w.Job)
		case w.Lease > 0:
			p.added[w.Job] = now.Add(w.Lease).UnixMilli()
		default:
			p.added[w.Job] = max(p.added[w.Job], 0)
		}
	}
	for _, e := range tx.Events {
		p.events = append(p.events, store.Queued{Event: e, Shard: shard})
	}
}

func (p *plan) put(key, owner string, keep int64, value []byte) {
	if p.written[key] = (stored{}); value != nil {
		p.written[key] = stored{owner: owner, keep: keep, version: rand.Int64() | 1, value: value}
	}
}

// arguments returns those of apply.
func (p *plan) arguments(mark string, deadline int64) []any {
	var readKeys, deleted, keys, owners, values, queues, subjects, details, types, approvals, bodies [][]byte
	var readVersions, keeps, versions, dues, leases, times []int64
	var jobShards, shards []int16
	for key, record := range p.seen {
		readKeys, readVersions = append(readKeys, raw(key)), append(readVersions, record.version)
	}
	for key, r := range p.written {
		if r.value == nil {
			deleted = append(deleted, raw(key))
			continue
		}
		keys, owners, values = append(keys, raw(key)), append(owners, raw(r.owner)), append(values, r.value)
		keeps, versions = append(keeps, r.keep), append(versions, r.version)
	}
	addJob := func(job store.Job, lease int64) {
		queues, subjects, details = append(queues, raw(job.Queue)), append(subjects, raw(job.Subject)), append(details, raw(job.Detail))
		dues, jobShards, leases = append(dues, job.Due), append(jobShards, int16(job.Shard)), append(leases, lease)
	}
	for job := range p.removed {
		addJob(job, finished)
	}
	for job, lease := range p.added {
		addJob(job, lease)
	}
	for _, e := range p.events {
		shards, times = append(shards, int16(e.Shard)), append(times, e.Time.UnixMilli())
		types, approvals, bodies = append(types, raw(e.Type)), append(approvals, raw(e.Approval)), append(bodies, backend.NotNil(e.Body))
	}
	return []any{
		mark, deadline, readKeys, readVersions, deleted, keys, owners, keeps, versions, values,
		queues, dues, subjects, details, jobShards, leases, shards, times, types, approvals, bodies,
	}
}
