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
CREATE TABLE {}.records (key bytea PRIMARY KEY, owner bytea NOT NULL, keep bigint NOT NULL, version bigint NOT NULL, value bytea NOT NULL)
	WITH (fillfactor = 85);
ALTER TABLE {}.records ALTER value SET STORAGE EXTERNAL;
CREATE INDEX ON {}.records (owner, key) WHERE ` + isState + `;
CREATE INDEX ON {}.records (keep) WHERE keep > 0;
CREATE TABLE {}.jobs (
	queue bytea, due bigint, subject bytea, detail bytea, shard smallint, leased_until bigint NOT NULL,
	PRIMARY KEY (queue, due, subject, detail, shard));
CREATE TABLE {}.outbox (
	seq bigint PRIMARY KEY, shard smallint NOT NULL, time bigint NOT NULL, type bytea NOT NULL, approval bytea NOT NULL, body bytea NOT NULL);
CREATE TABLE {}.outbox_end (seq bigint NOT NULL) WITH (fillfactor = 10);
INSERT INTO {}.outbox_end VALUES (0);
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
` + applyFunction,
}

// prepare checks the server, and brings the schema up to date in one transaction.
func (d *db) prepare(ctx context.Context) error {
	var unsafe string
	if err := d.pool.QueryRow(ctx, `SELECT `+unsafeSettings).Scan(&unsafe); err != nil {
		return err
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
		WHERE relname = 'records' AND starts_with(nspname, $1) AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')`, schemaPrefix)
	others, err := pgx.CollectRows(rows, pgx.RowTo[schema])
	if err != nil {
		return err
	}
	for _, other := range others {
		if backend.NamesOneOf(strings.TrimPrefix(string(other), schemaPrefix), d.options.Neighbours) {
			continue
		}
		own := d.options.IsOwn(&reader{shard: store.ShardOf(store.Tenant), fetch: func(key string) (found stored, err error) {
			err = tx.QueryRow(ctx, other.expand(`SELECT keep, value FROM {}.records WHERE key = $1`), raw(key)).Scan(&found.keep, &found.value)
			if errors.Is(err, pgx.ErrNoRows) {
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
