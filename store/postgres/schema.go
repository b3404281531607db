package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// schema is the name of a tenant's schema.
type schema string

// expand puts the schema's name in place of each {} in sql.
func (s schema) expand(sql string) string {
	return strings.ReplaceAll(sql, "{}", pgx.Identifier{string(s)}.Sanitize())
}

// migrations each take a schema from one version to the next. A released one never changes.
// Names are bytea, since they may hold any byte and must sort by bytes. A keep
// of 0 means for good, and all times are Unix milliseconds.
var migrations = []string{`
CREATE TABLE {}.store (version integer NOT NULL, id text NOT NULL, history text NOT NULL);
CREATE TABLE {}.shards (shard smallint PRIMARY KEY, last_seq bigint NOT NULL) WITH (fillfactor = 10);
INSERT INTO {}.shards SELECT generate_series(0, 15), 0;
CREATE TABLE {}.approvals (id bytea PRIMARY KEY, owner bytea NOT NULL, keep bigint NOT NULL, value bytea NOT NULL);
CREATE INDEX ON {}.approvals (owner, id);
CREATE INDEX ON {}.approvals (keep) WHERE keep > 0;
CREATE TABLE {}.notes (owner bytea, name bytea, keep bigint NOT NULL, value bytea NOT NULL, PRIMARY KEY (owner, name));
CREATE INDEX ON {}.notes (keep) WHERE keep > 0;
CREATE TABLE {}.jobs (
	queue bytea, due bigint, subject bytea, detail bytea, shard smallint, leased_until bigint NOT NULL,
	PRIMARY KEY (queue, due, subject, detail, shard));
CREATE TABLE {}.outbox (
	shard smallint, seq bigint, time bigint NOT NULL, type bytea NOT NULL, approval bytea NOT NULL, body bytea NOT NULL,
	PRIMARY KEY (shard, seq));
CREATE TABLE {}.users (id bytea PRIMARY KEY, keys bytea NOT NULL, value bytea NOT NULL);
CREATE TABLE {}.user_keys (key bytea, id bytea, PRIMARY KEY (key, id));
CREATE INDEX ON {}.user_keys (id);
CREATE TABLE {}.replays (key bytea PRIMARY KEY, keep bigint NOT NULL);
CREATE INDEX ON {}.replays (keep);
CREATE UNLOGGED TABLE {}.paces (key bytea PRIMARY KEY, keep bigint NOT NULL);
CREATE TABLE {}.log_head (base bigint NOT NULL, size bigint NOT NULL, value bytea NOT NULL);
INSERT INTO {}.log_head VALUES (0, 0, '');
CREATE TABLE {}.log_segments (first bigint PRIMARY KEY, count bigint NOT NULL, tree bytea NOT NULL, events bytea NOT NULL);
CREATE TABLE {}.log_keys (key bytea, first bigint, PRIMARY KEY (key, first));
CREATE FUNCTION {}.require_before(deadline bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
	IF clock_timestamp() >= to_timestamp(deadline / 1000.0) THEN RAISE SQLSTATE '` + codeLate + `'; END IF;
END $$`,
}

// prepare checks the server, and brings the schema up to date in one transaction.
func (d *db) prepare(ctx context.Context) error {
	var unsafe string
	if err := d.pool.QueryRow(ctx, `SELECT `+unsafeSettings).Scan(&unsafe); err != nil {
		return fmt.Errorf("%w; check that postgres.url names a primary that is running, and its database, user and password", err)
	}
	if unsafe != "" {
		return errUnsafe(unsafe)
	}
	err := pgx.BeginTxFunc(ctx, d.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error { return d.migrate(ctx, tx) })
	if hasCode(err, codeForbidden) {
		return fmt.Errorf("%w; make the user the owner of the database, or create the schema %s with the user as its owner", err, d.schema)
	}
	if err != nil {
		return err
	}
	_, err = d.inspect(ctx)
	return err
}

func (d *db) migrate(ctx context.Context, tx pgx.Tx) error {
	// Nodes that start together take turns.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "argseal schema "+string(d.schema)); err != nil {
		return err
	}
	var hasSchema, hasStore bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'store')`,
		string(d.schema)).Scan(&hasSchema, &hasStore)
	if err != nil {
		return err
	}
	version := 0
	if hasStore {
		err = tx.QueryRow(ctx, d.schema.expand(`SELECT version, id FROM {}.store`)).Scan(&version, &d.id)
	} else {
		d.id, err = rand.Text(), d.checkRenamed(ctx, tx)
	}
	switch {
	case err != nil || version == len(migrations):
		return err
	case version > len(migrations):
		return store.ErrNewerFormat
	}
	steps := strings.Join(migrations[version:], ";")
	if !hasSchema {
		steps = `CREATE SCHEMA {};` + steps
	}
	if _, err := tx.Exec(ctx, d.schema.expand(steps)); err != nil {
		return err
	}
	if hasStore {
		_, err = tx.Exec(ctx, d.schema.expand(`UPDATE {}.store SET version = $1`), len(migrations))
	} else {
		_, err = tx.Exec(ctx, d.schema.expand(`INSERT INTO {}.store SELECT $1, $2, ''`), len(migrations), d.id)
		if err == nil {
			_, err = tx.Exec(ctx, d.schema.expand(`UPDATE {}.store SET history = `+currentHistory))
		}
	}
	return err
}

// checkRenamed runs before a store is made in a schema derived from the issuer.
// It refuses if this tenant already has a store in another schema.
func (d *db) checkRenamed(ctx context.Context, tx pgx.Tx) error {
	if d.options.Schema != "" || d.options.IsOwn == nil {
		return nil
	}
	rows, _ := tx.Query(ctx, `SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname = 'notes' AND starts_with(nspname, $1) AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')`, schemaPrefix)
	others, err := pgx.CollectRows(rows, pgx.RowTo[schema])
	if err != nil {
		return err
	}
	for _, other := range others {
		if backend.NamesOneOf(strings.TrimPrefix(string(other), schemaPrefix), d.options.Neighbours) {
			continue
		}
		own := d.options.IsOwn(&reader{shard: store.ShardOf(store.Tenant), fetch: func(key recordKey) (found stored, err error) {
			sql, args := key.query()
			if err = tx.QueryRow(ctx, other.expand(sql), args...).Scan(&found.keep, &found.value); errors.Is(err, pgx.ErrNoRows) {
				err = nil
			}
			return found, err
		}})
		if own {
			return fmt.Errorf("this database has no store for the issuer %s, but has one with the same master key under another issuer; if you renamed the issuer, keep its data with postgres.schema: %s, and if this is a new tenant, give it its own master key or set postgres.schema: %s",
				d.options.Issuer, other, d.schema)
		}
	}
	return nil
}
