package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const heldPoll = "wait=25"

func (b *bench) tap(ctx context.Context) error {
	return b.each(ctx, func(t *target) error {
		var toToken, toPrompt samples
		_, err := repeat(ctx, b.workers, paced(200, b.duration), func(ctx context.Context, _ int) error {
			return t.heldFlow(ctx, &toPrompt, &toToken)
		})
		if err != nil {
			return err
		}
		fmt.Printf("  %-8s tap to token p50 %v, p99 %v; acknowledgement to prompt p50 %v\n",
			t.name, toToken.percentile(50), toToken.percentile(99), toPrompt.percentile(50))
		return t.checkGrants(ctx)
	}, embedded, onRedis, onPostgres)
}

// heldFlow times the stretch from sending the approval to holding the token.
func (d *driver) heldFlow(ctx context.Context, toPrompt, toToken *samples) error {
	r, err := d.ask(ctx, "300")
	if err != nil {
		return err
	}
	acknowledged := time.Now()
	p, err := r.awaitPrompt()
	if err != nil {
		return err
	}
	toPrompt.add(time.Since(acknowledged))
	var collected time.Time
	var polling errgroup.Group
	polling.Go(func() error {
		defer func() { collected = time.Now() }()
		return d.collect(ctx, r, heldPoll)
	})
	// The person reads the card, and the poll is held meanwhile.
	time.Sleep(50 * time.Millisecond)
	tapped := time.Now()
	err = d.approve(ctx, p)
	err = errors.Join(err, polling.Wait())
	toToken.add(collected.Sub(tapped))
	return err
}

func (b *bench) held(ctx context.Context) error {
	return b.each(ctx, func(t *target) error {
		const watchFor = 10 * time.Second
		requests := make([]*request, 10_000)
		if err := b.open(ctx, t, len(requests), func(i int, r *request) { requests[i] = r }); err != nil {
			return err
		}
		var answered atomic.Int64
		var polling errgroup.Group
		polling.Go(func() error {
			_, err := repeat(ctx, len(requests), paced(len(requests)/4, 4*time.Second), func(ctx context.Context, i int) error {
				defer answered.Add(1)
				_, err := t.poll(ctx, requests[i], heldPoll, stillPending)
				return err
			})
			return err
		})
		time.Sleep(8 * time.Second)
		before := t.usage(ctx)
		time.Sleep(watchFor)
		after, resident := t.usage(ctx), t.server.resident()
		if early := answered.Load(); early > 0 {
			return errors.Join(fmt.Errorf("%d polls were not held", early), polling.Wait())
		}
		busy := after.server + after.store - before.server - before.store
		fmt.Printf("  %-8s %d MiB, %.1f%% of a core while they wait\n", t.name, resident, 100*busy.Seconds()/watchFor.Seconds())
		return polling.Wait()
	}, embedded, onRedis, onPostgres)
}
