package admin

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/audit"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/text/search"
)

// One page of a search examines this many events, and looks up this many people, at most.
const (
	maxExamined = 100_000
	maxLookups  = 5000
)

// Position is where a search of the log stopped.
type Position struct {
	// Next is the Before of the following page, or 0 at the end. A page can be
	// short, or empty, and not be the last: one search reads only so far.
	Next int64 `json:"next,omitzero"`
	// Stopped is set if that is why the page is short.
	Stopped bool `json:"stopped,omitzero"`
}

// finder is one page of a search. It reads decoded events, and needs no index.
type finder struct {
	*Operations
	Filter
	words search.Words
	// holders has the people who have been looked up, by id.
	holders map[string]holder
	// moved has the approvals of which a later move has been seen.
	moved map[string]bool
}

// holder is who has had a user's id since some time.
type holder struct {
	name, email string
	since       time.Time
}

func (o *Operations) finder(ctx context.Context, f Filter) *finder {
	f.Query = o.query(ctx, f)
	return &finder{o, f, search.For(f.Text), map[string]holder{}, map[string]bool{}}
}

// scan offers take the events that fit q, newest first, until it has taken a page of them.
func (f *finder) scan(ctx context.Context, q audit.Query, take func(*audit.Event) (bool, error)) (Position, error) {
	taken, examined := 0, 0
	for before, batch := f.Before, 4*pageSize; ; batch = min(4*batch, 5000) {
		found, err := f.parts.Audit.Search(ctx, q, before, batch)
		if err != nil {
			return Position{}, err
		}
		for i := range found.Events {
			e := &found.Events[i]
			if taken == pageSize || examined == maxExamined || len(f.holders) >= maxLookups {
				return Position{e.Index + 1, taken < pageSize}, nil
			}
			took, err := take(e)
			if err != nil {
				return Position{}, err
			}
			if examined++; took {
				taken++
			}
		}
		if before = found.Next; before == 0 || len(found.Events) < batch {
			return Position{before, before != 0 && taken < pageSize}, nil
		}
	}
}

// holderAt returns who had a user's id at some time. It is empty for an earlier
// holder, and for someone whom only the lookup webhook knows.
func (f *finder) holderAt(ctx context.Context, id string, at time.Time) (holder, error) {
	h, known := f.holders[id]
	if !known && id != "" {
		record, err := f.parts.People.Kept(ctx, id)
		if err != nil {
			return h, err
		}
		if record != nil {
			profile, err := records.Profile.Read(ctx, f.parts.Records, id)
			if err != nil {
				return h, err
			}
			h = holder{record.User.Name, record.User.Email, profile.Since}
		}
		f.holders[id] = h
	}
	if at.Before(h.since) {
		return holder{}, nil
	}
	return h, nil
}

// mentions reports whether the words are in the texts, in an event's call or card, or in its user's name.
func (f *finder) mentions(ctx context.Context, e *audit.Event, b *event.Body, texts ...string) (bool, error) {
	if len(f.words) == 0 {
		return true, nil
	}
	texts = append(texts, b.User, b.Client, b.Tool, b.Message)
	// An id of ours is random, so a short word would be found in it by chance.
	if _, ours := approval.ParseID(b.Correlation); !ours {
		texts = append(texts, b.Correlation)
	}
	if r := b.Request; r != nil && r.Call != nil {
		texts = append(texts, string(r.Call.Args), r.Call.Resource)
	}
	if r := b.Request; r != nil && r.Card != nil {
		texts = append(texts, r.Card.Title, r.Card.Message, r.Card.Client)
	}
	if f.Text == e.Approval || f.words.In(texts...) {
		return true, nil
	}
	h, err := f.holderAt(ctx, b.User, e.Time)
	return h != holder{} && f.words.In(append(texts, h.name, h.email)...), err
}
