package console

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/admin"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
)

// search is a list with the form that narrows it.
type search[T any] struct {
	Query url.Values
	// Narrowed is set unless this is the first page of everything.
	Narrowed bool
	Found    T
	Older    string
}

// States are the choices of the status field.
func (search[T]) States() []approval.State {
	return []approval.State{
		approval.Pending, approval.Approved, approval.Issued, approval.Redeemed, approval.Denied, approval.Unverified,
		approval.Abandoned, approval.Expired, approval.Undeliverable, approval.Lapsed, approval.Superseded, approval.Cancelled,
	}
}

// drawSearch keeps the form, with what was typed, if a term is refused.
func drawSearch[T any](v *visit, template, title string, find func(admin.Filter) (found T, next int64, err error)) error {
	page := search[T]{Query: v.URL.Query()}
	filter, err := admin.ParseFilter(page.Query)
	page.Narrowed = err != nil || filter != admin.Filter{}
	if v.refused = refusal.From(err); v.refused == nil {
		var next int64
		if page.Found, next, err = find(filter); err != nil {
			return err
		}
		page.Older = onward(v, "before", strconv.FormatInt(next, 10))
	}
	return draw(v, template, title, page)
}

func (s *server) showApprovals(v *visit) error {
	// The one field takes either kind of id.
	id := strings.TrimSpace(v.URL.Query().Get("correlation_id"))
	if _, ours := approval.ParseID(id); ours {
		if _, err := s.Admin.Approval(v.Context(), id); err == nil {
			return s.Site.Redirect(v.w, approvalsRoute+"/"+id)
		}
	}
	return drawSearch(v, "approvals", "Approvals", func(f admin.Filter) ([]admin.Summary, int64, error) {
		page, err := s.Admin.Approvals(v.Context(), f)
		return page.Approvals, page.Next, err
	})
}

func (s *server) showEvents(v *visit) error {
	return drawSearch(v, "events", "Events", func(f admin.Filter) ([]admin.Event, int64, error) {
		page, err := s.Admin.Events(v.Context(), f)
		return page.Events, page.Next, err
	})
}

func (s *server) showApproval(v *visit) error {
	a, err := s.Admin.Approval(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	return draw(v, "approval", "Approval", struct {
		*admin.Approval
		Arguments string
		Claims    []card.Field
	}{a, string(a.Args), claims(a.Claimed)})
}

func claims(c *approval.RequestContext) (fields []card.Field) {
	if c == nil {
		return nil
	}
	for _, claim := range [][2]string{
		{"Agent", c.AgentID}, {"Conversation", c.ConversationID}, {"Goal", c.Goal}, {"Provenance", c.Provenance}, {"Narration", c.Narration},
	} {
		if claim[1] != "" {
			fields = append(fields, card.Field{Label: claim[0], Value: card.Visible(claim[1])})
		}
	}
	return fields
}

func (s *server) sendReceipt(v *visit) error {
	proof, err := s.Admin.Receipt(v.Context(), v.PathValue("id"))
	if err != nil {
		return v.orShow(err, s.showApproval)
	}
	v.w.Header().Set("Content-Disposition", `attachment; filename="receipt-`+proof.ApprovalID+`.json"`)
	return httpx.JSON(v.w, http.StatusOK, proof)
}

func (s *server) cancel(v *visit) error {
	cancelled, err := s.Admin.Cancel(v.Context(), v.by, v.PathValue("id"), v.Fields.Get("reason"))
	return s.settle(v, err, s.showApproval, approvalsRoute+"/"+cancelled.ID, "cancelled")
}
