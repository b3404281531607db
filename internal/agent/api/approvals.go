package api

import (
	"net/http"
	"slices"
	"time"

	"github.com/argseal/argseal/ciba/param"
	"github.com/argseal/argseal/internal/agent/phrase"
	"github.com/argseal/argseal/internal/agent/speech"
	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/httpx"
	"github.com/argseal/argseal/internal/refusal"
)

// view is all that a client may know of an approval. It has no link, channel,
// card digest or tier, and is the same for a user who does not exist.
type view struct {
	ApprovalID string         `json:"approval_id"`
	Status     approval.State `json:"status"`
	Subject    string         `json:"sub,omitzero"`
	Tool       string         `json:"tool,omitzero"`
	ArgsHash   string         `json:"args_hash,omitzero"`
	ExpiresAt  time.Time      `json:"expires_at"`
	Outcome    string         `json:"outcome,omitzero"`
	Reason     string         `json:"reason,omitzero"`
	// Changed is set if an approver changed the arguments. ArgsHash is then that of the changed ones.
	Changed  bool `json:"changed,omitzero"`
	AskAgain bool `json:"ask_again,omitzero"`
	// RefusedBy is set if a halt cancelled it.
	RefusedBy refusal.Refuser `json:"refused_by,omitzero"`
	Say       string          `json:"say"`
	// SayIfLost is for a caller who wanted the token, once it has gone to another.
	SayIfLost string `json:"say_if_lost,omitzero"`
}

const succeeded, failed = "succeeded", "failed"

func (s *Server) view(words speech.Words, a *approval.Approval, client *config.Client) view {
	r := a.Request
	v := view{ApprovalID: a.ID, Status: a.State, ExpiresAt: a.Expiry(), Reason: a.DenialReason()}
	v.Say = words.Say(phrase.State(string(a.State)))
	if a.Token != nil {
		v.ExpiresAt = a.Token.Expires
	}
	v.ExpiresAt = v.ExpiresAt.Truncate(time.Second)
	if !concealed(a, client) {
		v.Subject = r.User
	}
	if r.Call != nil {
		v.Tool = r.Call.Tool
		v.ArgsHash = r.Call.ArgsHash
		v.Changed = r.Change != nil
	}
	switch {
	case a.State == approval.Pending && r.Narration != "":
		v.Say = words.Say(phrase.Confirm)
	case a.State == approval.Pending && r.Client == client.ID:
		v.Say = words.Pending(r, s.Secrets.ShortCode(a))
	case a.Halted:
		v.RefusedBy = refusal.ByHalt
		v.Say = words.Say(phrase.Halted)
	case a.AskAgain():
		v.AskAgain = true
		v.Say = words.Say(phrase.AskAgain)
	case a.State == approval.Undeliverable && overQuota(a) && !concealed(a, client):
		v.Say = words.Say(phrase.OverQuota)
	case a.State == approval.Undeliverable && len(a.Votes) > 0 && !concealed(a, client):
		v.Say = words.Say(phrase.TooFew)
	case a.State == approval.Denied:
		v.Say = words.Denied(v.Reason)
	case a.Outcome == nil:
	case a.Outcome.Succeeded:
		v.Outcome = succeeded
		v.Say = words.Say(phrase.Succeeded)
	default:
		v.Outcome = failed
		v.Say = words.Say(phrase.Failed)
	}
	switch a.State {
	case approval.Issued:
		v.SayIfLost = words.Say(phrase.Lost)
	case approval.Redeemed:
		v.SayIfLost = words.Say(phrase.Code("already_redeemed"))
	}
	return v
}

// overQuota reports whether a channel's daily quota kept a prompt from the user.
func overQuota(a *approval.Approval) bool {
	return slices.ContainsFunc(a.User().Deliveries, func(d approval.Delivery) bool { return d.OverQuota })
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, client *config.Client) error {
	a, _, err := s.Service.GetFor(r.Context(), client, r.PathValue("id"))
	if wait, _ := httpx.PreferredWait(r); err == nil && wait > 0 {
		a, err = s.Service.Await(r.Context(), a.ID, wait, func(a *approval.Approval) bool {
			return a.State == approval.Pending
		})
	}
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, s.view(s.wordsFor(r, client, a), a, client))
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, client *config.Client) error {
	hints := r.URL.Query()["login_hint"]
	if len(hints) != 1 {
		return invalid("give login_hint once in the query, percent-encoded")
	}
	if err := param.CheckSubmission(&service.Submission{Hint: hints[0]}); err != nil {
		return err
	}
	recent, err := s.Service.Recent(r.Context(), client, hints[0])
	if err != nil {
		return err
	}
	var answer struct {
		Approvals []view `json:"approvals"`
	}
	for _, a := range recent {
		answer.Approvals = append(answer.Approvals, s.view(s.wordsFor(r, client, a), a, client))
	}
	return httpx.JSON(w, http.StatusOK, answer)
}

func (s *Server) cancel(w http.ResponseWriter, r *http.Request, client *config.Client) error {
	a, _, err := s.Service.GetFor(r.Context(), client, r.PathValue("id"))
	if err != nil {
		return err
	}
	if a.Request.Client != client.ID {
		return refusal.New(refusal.Forbidden,
			"only the client that asked may cancel; an executor simply does not redeem")
	}
	a, err = s.Service.Cancel(r.Context(), a.ID, "client:"+client.ID, "the client withdrew it")
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusOK, s.view(s.wordsFor(r, client, a), a, client))
}
