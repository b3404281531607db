package postgres

import (
	"context"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/internal/backend"
)

// outbox numbers each shard's events under the shard's lock, so they commit in order.
type outbox struct{ *db }

func (d *db) Outbox() store.Outbox { return outbox{d} }

// Read takes the first event of each shard, then the second, and so on. A
// body's length is known without reading the body.
func (o outbox) Read(ctx context.Context, after store.Cursor, limit int) (events []store.Queued, err error) {
	var shard int16
	var seq, millis int64
	var kind, approval, body []byte
	err = o.read(ctx, func(b *batch) {
		b.rows(`SELECT shard, seq, time, type, approval, body FROM (
				SELECT *, sum(length(body)) OVER (ORDER BY turn, shard) - length(body) AS before FROM (
					SELECT page.* FROM unnest($1::bigint[]) WITH ORDINALITY AS taken (last, place), LATERAL (
						SELECT *, row_number() OVER (ORDER BY seq) AS turn FROM {}.outbox WHERE shard = place - 1 AND seq > last ORDER BY seq LIMIT $2) page
					ORDER BY turn, shard LIMIT $2) counted) sized
			WHERE before < $3 ORDER BY turn, shard`,
			[]any{after[:], max(limit, 1), store.OutboxPageBytes}, []any{&shard, &seq, &millis, &kind, &approval, &body}, func() {
				e := store.Event{Time: backend.Time(millis), Type: string(kind), Approval: string(approval), Body: body}
				events = append(events, store.Queued{Event: e, Shard: store.Shard(shard), Seq: seq})
			})
	})
	return events, err
}

func (o outbox) Trim(ctx context.Context, through store.Cursor) error {
	return o.read(ctx, func(b *batch) {
		b.lossy()
		b.exec(`DELETE FROM {}.outbox WHERE ctid = ANY (ARRAY(
			SELECT done.ctid FROM unnest($1::bigint[]) WITH ORDINALITY AS taken (last, place), LATERAL (
				SELECT ctid FROM {}.outbox WHERE shard = place - 1 AND seq <= last FOR UPDATE SKIP LOCKED) done))`, through[:])
	})
}
