package audit

import (
	"context"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit/receipt"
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
	next := int64(0)
	for _, first := range found[0] {
		// Segments may have been merged since the index was read.
		if first < next || first >= line.tip.Size {
			continue
		}
		segment, events, err := l.eventsAt(ctx, first)
		if err != nil {
			return line, err
		}
		for _, e := range between(events, next, line.tip.Size) {
			if e.Approval == id {
				line.add(&e)
			}
		}
		next = segment.End()
	}
	return line, nil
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

// state returns where the events leave the approval, and whether a person
// answered on their own device: with a decision, a vote or a permit.
func (t *timeline) state() (state approval.State, answered bool) {
	for i := range t.events {
		e := &t.events[i]
		if next, moved := receipt.StateOf(e.Type); moved {
			// A move that is erased alone was an approver's no.
			s := e.summary()
			state, answered = next, answered || s.Answer != nil || s.Grant.Permit != "" || e.Erased
		}
		answered = answered || e.Type == event.VoteCast
	}
	return state, answered
}
