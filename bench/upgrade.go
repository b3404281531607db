package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// upgrade has the earlier release fill a store, and times this release's first start on it.
func (b *bench) upgrade(ctx context.Context) error {
	if b.earlier == "" {
		return errors.New("name the earlier release's program with -earlier")
	}
	current := b.binary
	defer func() { b.binary = current }()
	for _, events := range []int{b.scale / 10, b.scale} {
		b.binary = b.earlier
		err := b.each(ctx, func(t *target) error {
			defer func() { b.binary = b.earlier }()
			return b.upgradeOne(ctx, t, events, current)
		}, embedded, onRedis)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) upgradeOne(ctx context.Context, t *target, events int, current string) error {
	const eventsPerFlow = 4
	if _, err := repeat(ctx, b.workers, times(events/eventsPerFlow), func(ctx context.Context, _ int) error { return t.flow(ctx) }); err != nil {
		return err
	}
	t.server.kill()
	before, err := b.timeVerify(ctx, t)
	if err != nil {
		return err
	}
	b.binary = current
	took, err := t.boot(ctx)
	if err != nil {
		return err
	}
	peak := t.server.peak()
	t.server.kill()
	after, err := b.timeVerify(ctx, t)
	fmt.Printf("  %-8s %d events and %d approvals: first answer after %v, %d MiB at the most; audit verify took %v before and %v after\n",
		t.name, events, events/eventsPerFlow, took.Round(time.Millisecond), peak, before, after)
	return err
}

func (b *bench) timeVerify(ctx context.Context, t *target) (time.Duration, error) {
	began := time.Now()
	if out, err := exec.CommandContext(ctx, b.binary, "audit", "verify", "--config", t.configFile).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("audit verify: %w\n%s", err, out)
	}
	return time.Since(began).Round(time.Millisecond), nil
}
