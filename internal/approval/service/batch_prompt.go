package service

import (
	"context"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/store"
)

// This file lets the approvals of a batch share their prompts. A person's
// deliveries are kept by the first approval that prompts them, which is their
// carrier. They stay out until the last call of the batch has left pending.

// batchRecord is what a batch keeps beside its approvals.
type batchRecord struct {
	// Approvals are those that were put before people, in the order of the calls.
	Approvals []string `json:"approvals"`
	// Pending counts those that still are.
	Pending int `json:"pending"`
	// Prompts has each person's, by their [approverKey].
	Prompts map[string]batchPrompt `json:"prompts,omitzero"`
	// Carriers are the approvals that keep anyone's deliveries.
	Carriers []string  `json:"carriers,omitzero"`
	Keep     time.Time `json:"keep"`
}

type batchPrompt struct {
	Carrier  string    `json:"carrier"`
	Prompted time.Time `json:"prompted"`
	Reminded time.Time `json:"reminded,omitzero"`
}

var batches = records.Define[batchRecord]("batch", records.BackedUp, records.Erased)

// batch returns the record of a batch, which is written back when the change ends.
func (c *change) batch(id string) (*batchRecord, error) {
	if known := c.batches[id]; known != nil {
		return known, nil
	}
	stored, err := batches.For(id).Get(c.Change)
	if err == nil {
		c.batches = withEntry(c.batches, id, stored)
	}
	return stored, err
}

// joinBatch lists a new pending approval in its batch.
func (c *change) joinBatch(a *approval.Approval) error {
	batch, err := c.batch(a.Request.Batch)
	if err != nil {
		return err
	}
	a.InBatch = true
	batch.Approvals = append(batch.Approvals, a.ID)
	batch.Pending++
	if keep := c.noteExpiry(a); keep.After(batch.Keep) {
		batch.Keep = keep
	}
	return nil
}

// countsAgainstLimits reports whether a new approval does. A batch counts once.
func (c *change) countsAgainstLimits(a *approval.Approval) (bool, error) {
	if a.Request.Batch == "" {
		return true, nil
	}
	batch, err := c.batch(a.Request.Batch)
	return err == nil && len(batch.Approvals) == 0, err
}

// promptsWanted reports whether an approval's prompts are still wanted: it is pending, or
// another call of its batch is.
func (c *change) promptsWanted(a *approval.Approval) (bool, error) {
	if a.State == approval.Pending || !a.InBatch {
		return a.State == approval.Pending, nil
	}
	batch, err := c.batch(a.Request.Batch)
	return err == nil && batch.Pending > 0, err
}

// sharePrompt reports whether a person's prompt for an approval, or its reminder,
// is one that another call of the batch has already planned. If not, the approval
// becomes a carrier.
func (c *change) sharePrompt(b *approval.Ballot, reminder time.Time) (bool, error) {
	// An escalation that opens further calls to someone prompts them again, but only once.
	const sameEscalation = time.Minute
	if !b.InBatch {
		return false, nil
	}
	batch, err := c.batch(b.Request.Batch)
	if err != nil {
		return false, err
	}
	key := approverKey(b.Request.Batch, b.Approver.ID)
	prompt, known := batch.Prompts[key]
	fromTheStart := slices.ContainsFunc(b.Requirements, func(r approval.Requirement) bool {
		return slices.Contains(b.Roles, r.Role())
	})
	switch {
	case !reminder.IsZero() && !reminder.After(prompt.Reminded):
		return true, nil
	case !reminder.IsZero():
		prompt.Reminded = reminder
	case known && (fromTheStart || c.Now().Sub(prompt.Prompted) < sameEscalation):
		b.Approver.Carrier, b.Approver.Prompted = prompt.Carrier, prompt.Prompted
		return true, nil
	default:
		prompt.Carrier = b.ID
		prompt.Prompted = c.Now()
	}
	batch.Prompts = withEntry(batch.Prompts, key, prompt)
	if !slices.Contains(batch.Carriers, b.ID) {
		batch.Carriers = append(batch.Carriers, b.ID)
	}
	return false, nil
}

// addCarried gives each ballot the record that the person's carrier keeps of them.
func (s *Service) addCarried(ctx context.Context, ballots []*approval.Ballot) error {
	for _, b := range ballots {
		if b.Approver.Carrier == "" {
			continue
		}
		err := s.viewApproval(ctx, b.Approver.Carrier, func(r store.Reader, carrier *approval.Approval) (err error) {
			b.Carried, err = readApprover(r, carrier, b.Approver.ID)
			return err
		})
		if refusal.Ignore(err) != nil {
			return err
		}
	}
	return nil
}

// leaveBatch is part of the move that ends an approval's wait. It returns the
// approvals whose prompts are now to be withdrawn.
func (c *change) leaveBatch(a *approval.Approval) ([]*approval.Approval, error) {
	if a.InBatch {
		batch, err := c.batch(a.Request.Batch)
		if err != nil {
			return nil, err
		}
		batch.Pending--
	}
	return c.carriersToClose(a)
}

// carriersToClose returns the approvals that keep the prompts of one whose wait has
// ended. It returns none while another call of its batch still needs them.
func (c *change) carriersToClose(a *approval.Approval) ([]*approval.Approval, error) {
	if !a.InBatch {
		return []*approval.Approval{a}, nil
	}
	batch, err := c.batch(a.Request.Batch)
	if err != nil || batch.Pending > 0 {
		return nil, err
	}
	return c.loadEach(batch.Carriers)
}

// loadEach loads those of the approvals that are still kept.
func (c *change) loadEach(ids []string) ([]*approval.Approval, error) {
	var all []*approval.Approval
	for _, id := range ids {
		a, err := c.load(id)
		if err == nil {
			all = append(all, a)
		} else if err := refusal.Ignore(err); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// checkDeadEnds calls [change.checkDeadEnd] for every approval that depends on this one's
// prompts.
func (c *change) checkDeadEnds(a *approval.Approval) error {
	if !a.InBatch {
		return c.checkDeadEnd(a)
	}
	batch, err := c.batch(a.Request.Batch)
	if err != nil {
		return err
	}
	all, err := c.loadEach(batch.Approvals)
	if err != nil {
		return err
	}
	for _, a := range all {
		if err := c.checkDeadEnd(a); err != nil {
			return err
		}
	}
	return nil
}
