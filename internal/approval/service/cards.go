package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/records/codec"
)

// This file is the slow work for a request: asking the tool's back end and
// rendering cards. None of it happens within a change, or for a request that a
// limit will refuse.

// cheapCall is the size up to which rendering costs less than a trial.
const cheapCall = 4 << 10

var (
	errTrialPassed = errors.New("the request is within its limits")
	errOtherCards  = errors.New("the cards were rendered with other warnings")
)

// warnings are what a card says of the user's other calls.
type warnings struct {
	// repeat is set if the same call has just run.
	repeat bool
	// other is set if another call of the tool is open or has just run.
	other bool
}

// renderedCards are a request's own card and those of its other approvers.
type renderedCards struct {
	warnings          warnings
	own               *card.Card
	digest, narration string
	// others holds cards by digest, and digests names each candidate's.
	others  map[string]*card.Card
	digests []string
}

func (s *Service) makeCards(ctx context.Context, q *admission) error {
	r := &q.request
	if r.Needs.Tier == tier.None {
		return nil
	}
	q.warnings.other = s.hints.of(r).Load()
	tool := s.parts.Config.ToolOf(q.ruling.Tool)
	if tool != nil && r.Route == approval.RouteGate && r.Needs.Tier == tier.Tap && q.ruling.Approvers == nil {
		r.Permit = q.ruling.Tool.Permit.Offer(r.Call, q.conversation())
	}
	described := tool != nil && tool.Describe != nil && !r.Decoy && !q.preview
	if described || q.size() > cheapCall || len(q.candidates) > maxRenderings {
		q.trial = true
		err := s.change(ctx, q.user.ID, func(c *change) error { return c.try(q) })
		if q.trial = false; !errors.Is(err, errTrialPassed) {
			return err
		}
	}
	if described {
		if err := s.describe(ctx, q); err != nil {
			return err
		}
	}
	return s.render(q)
}

// try returns the refusal that the request would get, or else errTrialPassed.
// Either undoes the change.
func (c *change) try(q *admission) error {
	_, err := c.admit(q)
	return cmp.Or(err, errTrialPassed)
}

func (s *Service) describe(ctx context.Context, q *admission) (err error) {
	if q.description, err = s.parts.Describer.Describe(ctx, s.parts.Config.ToolOf(q.ruling.Tool), &q.request, q.user); err != nil {
		return err
	}
	said, err := codec.Encode(q.description)
	if err != nil {
		return err
	}
	q.facts = records.Fingerprint(string(said))
	if q.description.Revision != "" {
		described := *q.Call
		described.Revision = q.description.Revision
		q.request.Call = &described
	}
	return nil
}

func (s *Service) render(q *admission) (err error) {
	r := &q.request
	in := card.Input{
		Locale: q.user.Locale, TimeZone: q.user.TimeZone, Client: q.Client.Name, Scopes: r.Scopes, Message: q.Message,
		Call: r.Call, Description: q.description, Permit: r.Permit.Shown(), Repeat: q.warnings.repeat, Other: q.warnings.other,
	}
	if r.Call != nil {
		in.Template = &s.parts.Config.ToolOf(q.ruling.Tool).Template
	}
	if r.Needs.Tier == tier.Voice && r.Concealed {
		// The client hears the narration, and a language would give the user away.
		in.Locale, in.TimeZone = "", ""
	}
	q.cards = &renderedCards{warnings: q.warnings}
	if q.cards.own, q.cards.digest, err = s.parts.Cards.Render(in); err != nil {
		return err
	}
	if r.Needs.Tier == tier.Voice {
		q.cards.narration = s.parts.Cards.Narrate(q.cards.own)
	}
	return s.renderForTeam(q, in)
}

// maxRenderings bounds the cards that one request has beside its own.
const maxRenderings = 16

// renderForTeam gives each approver a card in their own language and time zone.
func (s *Service) renderForTeam(q *admission, in card.Input) error {
	if len(q.candidates) == 0 {
		return nil
	}
	in.User = displayName(q.user)
	q.cards.others, q.cards.digests = map[string]*card.Card{}, make([]string, len(q.candidates))
	digests := map[[2]string]string{}
	for i, p := range q.candidates {
		if p.ID == q.user.ID {
			continue
		}
		in.Locale, in.TimeZone = p.Locale, p.TimeZone
		if len(digests) >= maxRenderings && digests[[2]string{in.Locale, in.TimeZone}] == "" {
			// A card names the zone of each time, so UTC is still true.
			in.Locale, in.TimeZone = s.parts.Cards.Language(in.Locale), ""
		}
		key := [2]string{in.Locale, in.TimeZone}
		if digests[key] == "" {
			rendered, digest, err := s.parts.Cards.Render(in)
			if err != nil {
				return err
			}
			digests[key], q.cards.others[digest] = digest, rendered
		}
		q.cards.digests[i] = digests[key]
	}
	return nil
}
