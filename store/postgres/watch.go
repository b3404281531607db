package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/argseal/argseal/store/internal/backend"
)

func (d *db) Watch(approval string) (<-chan struct{}, func()) { return d.watchers.Watch(approval) }

// notify tells other nodes of approvals that have changed. The channel is the schema's name.
func (b *batch) notify(approvals []string) {
	if len(approvals) > 0 {
		b.exec(`SELECT pg_notify($1, $2 || ' ' || id) FROM unnest($3::text[]) AS id`, string(b.db.schema), b.db.node, approvals)
	}
}

var errPooler = errors.New("the connection goes through a pooler")

// listen passes on other nodes' wake-ups.
func (d *db) listen() {
	for {
		err := d.listenOnce(d.life)
		d.listening.Store(false)
		if errors.Is(err, errPooler) {
			d.log.Info("Postgres is behind a pooler, which passes on no notifications, so held polls read again four times a second")
			return
		}
		if !backend.Sleep(d.life, time.Second) {
			return
		}
	}
}

func (d *db) listenOnce(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, d.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	// A pooler makes up the process id that it gives its clients.
	var process uint32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&process); err != nil {
		return err
	}
	if process != conn.PgConn().PID() {
		return errPooler
	}
	if _, err := conn.Exec(ctx, d.schema.expand(`LISTEN {}`)); err != nil {
		return err
	}
	d.listening.Store(true)
	d.watchers.WakeAll()
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if node, approval, _ := strings.Cut(notice.Payload, " "); node != d.node {
			d.watchers.Wake(approval)
		}
	}
}

func (d *db) recheckEvery() time.Duration {
	if d.listening.Load() {
		return 2 * time.Second
	}
	return 250 * time.Millisecond
}
