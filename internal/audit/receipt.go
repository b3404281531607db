package audit

import (
	"context"
	"encoding/hex"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/audit/receipt"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
)

// maxRepeats bounds the events that a client can add to one approval at will,
// so that nobody can make a receipt too large to give.
const maxRepeats = 200

// timeline is the events of one approval, as of one tip.
type timeline struct {
	tip     *tip
	events  []Event
	repeats int
}

// Timeline returns an approval's events, oldest first; none for an unknown id.
// Of repeated requests and refusals, it returns the first 200.
func (l *Log) Timeline(ctx context.Context, id string) ([]Event, error) {
	line, err := l.timeline(ctx, id)
	return line.events, err
}

func (l *Log) timeline(ctx context.Context, id string) (line timeline, err error) {
	if _, ok := approval.ParseID(id); !ok {
		return line, nil
	}
	if line.tip, err = l.seal(ctx); err != nil {
		return line, err
	}
	found, err := l.segments.Find(ctx, id)
	if err != nil {
		return line, err
	}
	for _, first := range found[0] {
		err := l.walkSegment(ctx, first, line.tip.Size, func(e *Event) {
			if e.Approval == id {
				line.add(e)
			}
		})
		if err != nil {
			return line, err
		}
	}
	return line, nil
}

// walkSegment visits the events of the segment that begins at first, if that is before end.
func (l *Log) walkSegment(ctx context.Context, first, end int64, visit func(*Event)) error {
	if first >= end {
		return nil
	}
	segments, err := l.read(ctx, first, first+1, true)
	if err != nil || segments[0].First != first {
		return err
	}
	events, err := eventsOf(segments[0])
	if err == nil && int64(len(events)) != segments[0].Count {
		return damaged(first, "begins a segment that has lost or gained events")
	}
	for i := range events {
		visit(&events[i])
	}
	return err
}

func (t *timeline) add(e *Event) {
	switch e.Type {
	case event.RequestJoined, event.DecisionRefused, event.RedemptionRefused, event.RedemptionReplayed:
		if t.repeats++; t.repeats > maxRepeats {
			return
		}
	}
	t.events = append(t.events, e.detached())
}

// detached returns a copy that does not keep its whole segment in memory.
func (e *Event) detached() Event {
	clone := *e
	clone.body, clone.withheld = slices.Clone(e.body), slices.Clone(e.withheld)
	return clone
}

// state returns where the events leave the approval, and whether the person
// answered it on their own device.
func (t *timeline) state() (state approval.State, answered bool) {
	for i := range t.events {
		if next, moved := receipt.StateOf(t.events[i].Type); moved {
			state, answered = next, answered || t.events[i].summary().Answer != nil
		}
	}
	return state, answered
}

// Receipt returns the proof of an approval that has left pending, with every
// move acknowledged so far. client is who asks, or nil for the operator.
func (l *Log) Receipt(ctx context.Context, id string, client *config.Client) (*receipt.Receipt, error) {
	line, err := l.timeline(ctx, id)
	if err != nil {
		return nil, err
	}
	request, err := line.request(client)
	if err != nil {
		return nil, err
	}
	if line, err = l.settled(ctx, id, line); err != nil {
		return nil, err
	}
	switch state, answered := line.state(); {
	case state == approval.Pending:
		return nil, refusal.New(refusal.NotPending, "the request is still pending; ask for its receipt once it has been answered or has ended")
	case client != nil && !answered && (client.ConcealUsers || request.Concealed):
		return nil, refusal.New(refusal.Conflict, "with conceal_users, a receipt is given only for a request that the person answered on their device; an operator can get it with argseal audit receipt")
	}
	return l.prove(ctx, id, line)
}

// request returns what was asked, if the client may know.
func (t *timeline) request(client *config.Client) (*approval.Request, error) {
	none := refusal.New(refusal.NotFound, "no receipt for this id: check it; there is none once the approval's events have been erased")
	if len(t.events) == 0 || slices.ContainsFunc(t.events, func(e Event) bool { return e.Erased }) {
		return nil, none
	}
	first, err := t.events[0].Body()
	if err != nil {
		return nil, err
	}
	if first.Request == nil || client != nil && !service.Visible(first.Request, client) {
		return nil, none
	}
	return first.Request, nil
}

// settled brings in an end that the clock has reached before the timer.
func (l *Log) settled(ctx context.Context, id string, line timeline) (timeline, error) {
	logged, _ := line.state()
	if !approval.Cancelled.Follows(logged) {
		return line, nil
	}
	state, err := l.parts.Service.Settle(ctx, id)
	if err != nil || state == "" || state == logged {
		return line, err
	}
	if line, err = l.timeline(ctx, id); err == nil {
		_, err = line.request(nil)
	}
	return line, err
}

func (l *Log) prove(ctx context.Context, id string, line timeline) (*receipt.Receipt, error) {
	checkpoint, signed, err := l.checkpointAt(ctx, line.tip)
	if err != nil {
		return nil, err
	}
	r := &receipt.Receipt{Issuer: checkpoint.Issuer, ApprovalID: id, Checkpoint: signed, Omitted: max(line.repeats-maxRepeats, 0)}
	r.Status, _ = line.state()
	hashes := l.hashReader(ctx)
	for i := range line.events {
		e := &line.events[i]
		proof, err := tlog.ProveRecord(checkpoint.Size, e.Index, hashes)
		if err != nil {
			return nil, err
		}
		shown := e.shown(proof)
		// The signature must never vouch for what someone wrote into the store.
		if !checkpoint.Includes(id, &shown) {
			return nil, damaged(e.Index, "was changed")
		}
		r.Events = append(r.Events, shown)
	}
	return r, r.Sign(l.signer(ctx))
}

func (e *Event) shown(proof tlog.RecordProof) receipt.Event {
	shown := receipt.Event{
		Index: e.Index, Time: e.Time.Format(receipt.TimeLayout), Type: e.Type,
		Salt: hex.EncodeToString(e.body[:receipt.SaltSize]), Body: e.open(e.body),
	}
	if len(e.withheld) > 0 {
		shown.Withheld = new(e.hash(e.withheld))
	}
	for _, hash := range proof {
		shown.Proof = append(shown.Proof, receipt.Hash(hash))
	}
	return shown
}

// Checkpoint is the log's size and root, both readable and signed.
type Checkpoint struct {
	Size   int64        `json:"size"`
	Root   receipt.Hash `json:"root"`
	Signed string       `json:"checkpoint"`
}

// Checkpoint signs the log as it stands, with all that has been acknowledged.
func (l *Log) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	t, err := l.seal(ctx)
	if err != nil {
		return nil, err
	}
	_, signed, err := l.checkpointAt(ctx, t)
	return &Checkpoint{t.Size, t.root(), signed}, err
}

func (l *Log) checkpointAt(ctx context.Context, t *tip) (*receipt.Checkpoint, string, error) {
	now, err := l.parts.Records.Now(ctx)
	if err != nil {
		return nil, "", err
	}
	checkpoint := &receipt.Checkpoint{Issuer: l.parts.Config.Issuer, Signed: now.Unix(), Size: t.Size, Root: t.root()}
	signed, err := checkpoint.Sign(l.signer(ctx))
	return checkpoint, signed, err
}

func (l *Log) signer(ctx context.Context) receipt.Signer {
	return func(typ string, payload []byte) (string, error) { return l.parts.Sign(ctx, typ, payload) }
}
