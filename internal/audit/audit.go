// Package audit seals committed events into a Merkle log, and reads, checks and
// erases that log. It decides nothing about an approval.
//
// Events are sealed in segments. A segment is appended only if the log still
// ends where it begins, and the outbox's cursor moves in the same step, so any
// node or command may seal at any time. Each segment is compressed and encrypted,
// and small ones are merged later. Checkpoints are signed when asked for.
//
// For a console, each of these first seals what has been acknowledged:
//
//   - [Log.Search] gives a page of events, newest first.
//   - [Log.Timeline] gives the events of one approval, and [Event.Body] their facts.
//   - [Log.Receipt] gives its receipt.
//   - [Log.Stats] counts outcomes, waits and deliveries in a window of time.
//
// None of them reads the part of the log that is older than it needs.
package audit

import (
	"context"
	"log/slog"
	"time"

	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/audit/archive"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/store"
)

// Parts are what a log is made of.
type Parts struct {
	Config  *config.Config
	Store   store.Store
	Master  *masterkey.Key
	Service *service.Service
	Records *records.DB
	// Sign returns a compact JWS by a key of the issuer's JWKS, with typ in its header.
	Sign   func(ctx context.Context, typ string, payload []byte) (string, error)
	Logger *slog.Logger
}

// Log is one tenant's audit log.
type Log struct {
	parts    Parts
	segments *archive.Log
	// sealing keeps this process from racing itself. It is not needed for safety.
	sealing chan struct{}
}

// New returns the log of a store. It reads nothing yet.
func New(parts Parts) *Log {
	return &Log{
		parts:    parts,
		segments: archive.Wrap(parts.Store.Log(), string(parts.Config.Audit.ArchiveDir)),
		sealing:  make(chan struct{}, 1),
	}
}

// every runs work at intervals until ctx ends, and logs when it starts to fail.
func (l *Log) every(ctx context.Context, interval time.Duration, failure string, work func(context.Context) error) {
	var failing bool
	for pause(ctx, interval) == nil {
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.parts.Logger.Error(failure, "error", err)
		}
		failing = err != nil
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
