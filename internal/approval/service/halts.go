package service

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/halt"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

// A halt works in two ways. Every request and every step is held against this
// node's copy of the halts. And a sweep cancels what is open, so that people and
// clients learn of it at once, and lifting the halt revives nothing.

// sweepWithin is how long the maker of a halt has to sweep before the nodes do.
const sweepWithin = 10 * time.Second

func haltRefusal() error {
	return &refusal.Error{
		Code: refusal.AccessDenied, Halted: true,
		Description: "an administrator has halted these calls; ask again only once the halt has been lifted",
	}
}

// haltCovers reports whether a request falls under a halt. A request for the scope of a
// halted tool counts as a call of that tool, as it does in the policy.
func (s *Service) haltCovers(scope halt.Scope, r *approval.Request) bool {
	if !scope.CoversClient(r.Client) {
		return false
	}
	return scope.CoversTool(r.Tool()) || s.parts.Policy.StandsFor(r.Scopes, r.Tool(), scope.Tool)
}

// haltOf returns the oldest halt that covers a request, or nil.
func (s *Service) haltOf(ctx context.Context, r *approval.Request) (*halt.Halt, error) {
	halts, err := s.halts.Current(ctx)
	for i := range halts {
		if s.haltCovers(halts[i].Scope, r) {
			return &halts[i], nil
		}
	}
	return nil, err
}

func (s *Service) refuseIfHalted(ctx context.Context, r *approval.Request) error {
	h, err := s.haltOf(ctx, r)
	if h != nil {
		return haltRefusal()
	}
	return err
}

// haltsExecutor reports whether one of the halts keeps a client from redeeming a tool.
func haltsExecutor(halts []halt.Halt, executor, tool string) bool {
	return slices.ContainsFunc(halts, func(h halt.Halt) bool { return h.Client == executor && h.CoversTool(tool) })
}

// cancelByHalt cancels an approval that falls under a halt. The event leaves out the
// admin's reason, since the client can read the receipt.
func (c *change) cancelByHalt(a *approval.Approval, h *halt.Halt) error {
	a.Halted = true
	return c.move(a, approval.Cancelled, event.Body{Actor: h.Actor, Reason: "it fell under the halt " + h.ID})
}

// Halts returns the halts that are in force, oldest first.
func (s *Service) Halts(ctx context.Context) ([]halt.Halt, error) { return s.halts.Renew(ctx) }

// Halt puts a halt in force, waits until every node acts on it, and cancels what is
// open in its scope. If it fails once the halt is stored, the nodes do the rest.
func (s *Service) Halt(ctx context.Context, wanted halt.Halt) (halt.Halt, error) {
	h, err := s.halts.Add(ctx, wanted)
	if err != nil {
		return h, err
	}
	if err := halt.AwaitNodes(ctx); err != nil {
		return h, err
	}
	err = s.sweep(ctx, &h)
	h.Swept = err == nil
	return h, err
}

// LiftHalt ends a halt, and waits until every node knows. actor is as in an event.
func (s *Service) LiftHalt(ctx context.Context, id, actor string) error {
	h, err := s.halts.Find(ctx, id)
	if err != nil {
		return err
	}
	// The first sweep may have been cut short, or have missed a request that was being committed.
	if err := s.sweep(ctx, &h); err != nil {
		return err
	}
	if err := s.halts.Remove(ctx, id, actor); err != nil {
		return err
	}
	return halt.AwaitNodes(ctx)
}

// sweep cancels the approvals and ends the permits in a halt's scope.
func (s *Service) sweep(ctx context.Context, h *halt.Halt) error {
	now, err := s.parts.Records.Now(ctx)
	if err != nil {
		return err
	}
	err = s.parts.Store.Scan(ctx, func(record store.Record) error {
		if record.Note == permits.String() {
			return s.change(ctx, record.User, func(c *change) error {
				_, err := c.removePermits(h.Actor, "it fell under the halt "+h.ID, func(p *approval.Permit) bool {
					return h.CoversClient(p.Client) && h.CoversTool(p.Tool)
				})
				return err
			})
		}
		if record.Approval == "" {
			return nil
		}
		a, err := s.cache.scanned(record)
		if err != nil || !a.Live(now) || !s.haltCovers(h.Scope, a.Request) {
			return err
		}
		_, err = s.update(ctx, a.ID, func(c *change, a *approval.Approval) error {
			if !a.Live(c.Now()) {
				return nil
			}
			return c.cancelByHalt(a, h)
		})
		return refusal.Ignore(err)
	})
	if err != nil {
		return err
	}
	return s.halts.MarkSwept(ctx, h.ID)
}

// WatchHalts keeps this node's copy of the halts fresh until ctx ends, so that no
// request has to read them. It also finishes a sweep that was cut short.
func (s *Service) WatchHalts(ctx context.Context, log *slog.Logger) {
	var unsweptSince time.Time
	ticker := time.NewTicker(halt.RenewEvery)
	defer ticker.Stop()
	for {
		// An outage is reported by the requests that meet it.
		halts, _ := s.halts.Renew(ctx)
		unswept := slices.IndexFunc(halts, func(h halt.Halt) bool { return !h.Swept })
		switch {
		case unswept < 0:
			unsweptSince = time.Time{}
		case unsweptSince.IsZero():
			unsweptSince = time.Now()
		case time.Since(unsweptSince) > sweepWithin:
			if err := s.sweep(store.Rescue(ctx), &halts[unswept]); err != nil && ctx.Err() == nil {
				log.Warn("could not cancel all that a halt covers; none of it can go ahead, and this is tried again",
					"error", err)
			}
			unsweptSince = time.Time{}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
