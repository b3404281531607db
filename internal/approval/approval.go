// Package approval holds the record that everything turns on, and the rules by
// which it moves. It does no I/O: callers pass the time in.
package approval

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/argseal/argseal/binding"
	"github.com/argseal/argseal/internal/approval/card"
	"github.com/argseal/argseal/internal/approval/tier"
)

// Approval is a held call and its state.
type Approval struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Request and Cards never change after the first commit, and are stored apart from the rest.
	Request *Request `json:"-"`
	// Cards are the renderings for people other than the user.
	Cards []Rendering `json:"-"`

	// Changed is when the approval entered its state.
	Changed time.Time `json:"changed"`

	// Requirements say whose yes is needed: by default, the user's. Who meets
	// them is not stored. It is worked out whenever it matters.
	Requirements Requirements `json:"requirements"`
	// Votes are those that count, in the order in which they were cast.
	Votes []Vote `json:"votes,omitzero"`
	// First has the user's record and that of the first other person who was asked.
	// Apart counts the further people, each of whom has a row of their own.
	First []Approver `json:"first"`
	Apart int        `json:"apart,omitzero"`
	// Asked counts the people who were asked, and Failing those of them who have failed a check.
	Asked   int `json:"asked,omitzero"`
	Failing int `json:"failing,omitzero"`
	// LateChanges counts the denials and revocations that came after this approval's prompts had been closed.
	LateChanges int `json:"late_changes,omitzero"`
	// Seen is set once one of them has seen the card.
	Seen bool `json:"seen,omitzero"`
	// Planned counts everyone's deliveries, and so is the number of the next.
	Planned int `json:"planned,omitzero"`
	// Survey is the next look at who may answer.
	Survey Survey `json:"survey,omitzero"`

	// InBatch is set if it shares its prompts with the other calls of its request's batch.
	InBatch bool `json:"in_batch,omitzero"`
	// Drafts counts the changes that have been proposed, also on the requests that it replaced.
	Drafts int `json:"drafts,omitzero"`
	// ChangedBy is who changed the call, and ChangedTo the approval that a change has made of this one.
	ChangedBy *Changer `json:"changed_by,omitzero"`
	ChangedTo string   `json:"changed_to,omitzero"`

	// Facts is a fingerprint of what the tool's back end said of the call, if it was asked.
	Facts string `json:"facts,omitzero"`
	// FollowsNo is the id of the client's last call of this tool, if that was denied a short while ago.
	FollowsNo string `json:"follows_no,omitzero"`
	// CollectBy is when a yes that came close to the request's expiry lapses.
	CollectBy time.Time `json:"collect_by,omitzero"`
	// Collector is a keyed hash of the Idempotency-Key of the poll that got the token.
	Collector string `json:"collector,omitzero"`
	// Reminded is when the last reminder that has gone out was due.
	Reminded time.Time `json:"reminded,omitzero"`
	// Permitted is set if the yes also granted the permit that the card offered.
	Permitted bool `json:"permitted,omitzero"`
	// Reported is set if the user said that they had not asked for it, after it had ended.
	Reported bool `json:"reported,omitzero"`
	// Halted is set if a halt cancelled it.
	Halted bool `json:"halted,omitzero"`
	// Keep is the earliest time at which the approval may leave the working set.
	Keep time.Time `json:"keep,omitzero"`

	Denial     *Denial     `json:"denial,omitzero"`
	Callback   *Callback   `json:"callback,omitzero"`
	Assurance  *Assurance  `json:"grant,omitzero"`
	Token      *Token      `json:"token,omitzero"`
	Redemption *Redemption `json:"redemption,omitzero"`
	Outcome    *Outcome    `json:"outcome,omitzero"`
}

// New returns the approval of a request. It is in no state yet, and nobody has been asked.
func New(id string, r *Request, requirements Requirements) *Approval {
	return &Approval{ID: id, Request: r, Requirements: requirements.From(r.Created), First: []Approver{{ID: r.User}}}
}

// Survey is the job that works out who may answer an approval, and asks them.
type Survey struct {
	// Due is when it runs, in Unix milliseconds, or zero if none is scheduled.
	Due int64 `json:"due,omitzero"`
	// Round counts the jobs so far, and tells each from the last, which may still be running.
	Round int `json:"round,omitzero"`
	// Wanted counts the times that something has called for one. If it grows while
	// a survey runs, that survey may have read too early, and runs again.
	Wanted int `json:"wanted,omitzero"`
}

// Route is the way by which a request came in.
type Route string

// The routes.
const (
	RouteBackchannel Route = "bc-authorize"
	RouteGate        Route = "gate"
	// RoutePlatform is a voice platform's tool URL, where Argseal is the executor.
	RoutePlatform Route = "platform"
	// RouteKeycloak is the authentication channel of a realm, which issues the tokens.
	RouteKeycloak Route = "keycloak"
)

// SignsIn reports whether the route ends in an ID token, which only the user
// themselves can grant.
func (r Route) SignsIn() bool { return r == RouteBackchannel || r == RouteKeycloak }

// Request is what was asked, and what the server made of it.
type Request struct {
	Route  Route    `json:"route"`
	Client string   `json:"client"`
	User   string   `json:"user"`
	Scopes []string `json:"scopes,omitzero"`
	// Call is nil for plain CIBA.
	Call *binding.Call `json:"call,omitzero"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`

	Needs Needs `json:"needs,omitzero"`
	// Requester is someone else who made the request, and so may not approve it.
	Requester string `json:"requester,omitzero"`
	// Permit is what the card offers beside a plain yes, if anything.
	Permit *PermitOffer `json:"permit,omitzero"`
	// AcceptsChanges is set if the client can run arguments that an approver has changed.
	AcceptsChanges bool `json:"accept_changes,omitzero"`
	// Change is set if an approver has done so.
	Change *Change `json:"change,omitzero"`
	// Batch is the id of the batch in which it was asked for, if any.
	Batch string `json:"batch_id,omitzero"`
	// Audience is the token's; empty for the issuer.
	Audience string `json:"audience,omitzero"`

	// Card is nil for tier none, which nobody sees.
	Card       *card.Card `json:"card,omitzero"`
	CardDigest string     `json:"card_digest,omitzero"`
	// Locale is the user's, for what the agent says of a call that has no card.
	// A concealed request has none, since its client can read the receipt.
	Locale string `json:"locale,omitzero"`
	// Narration is what the agent reads out for tier voice.
	Narration string `json:"narration,omitzero"`

	// Correlation ties the events together: the client's id, or else the approval's.
	Correlation string `json:"correlation_id"`
	// Traceparent places the approval in a trace, if it is in one.
	Traceparent string `json:"traceparent,omitzero"`

	// Concealed is set if the client must not learn whether the user exists.
	Concealed bool `json:"concealed,omitzero"`
	// Decoy is set if the user does not. Nobody is prompted and nothing redeems.
	Decoy bool `json:"decoy,omitzero"`
}

// Denial is a person's no.
type Denial struct {
	By string `json:"by"`
	// Name is what other approvers call them.
	Name string `json:"name,omitzero"`
	// Reason is their own words for the agent, if they gave any.
	Reason string `json:"reason,omitzero"`
	// Reported is set if they also said that they had not asked for it.
	Reported bool `json:"reported,omitzero"`
	// Lifted is set once they have let the agent ask again.
	Lifted bool `json:"lifted,omitzero"`
}

// Needs is what policy asks of the person.
type Needs struct {
	Tier tier.Tier `json:"tier"`
	// MaxAge is how old a check in the same browser may be, in seconds, for
	// tier verify. Zero needs a signature over this very card.
	MaxAge int64 `json:"max_age,omitzero"`
	// Device is set if tier tap needs an enrolled device, not only a link.
	Device bool `json:"device,omitzero"`
	// Code is set if the person must type the short code that the agent speaks.
	Code bool `json:"code,omitzero"`
}

// Covers reports whether n asks for at least all that other does.
func (n Needs) Covers(other Needs) bool {
	switch {
	case n.Tier < other.Tier:
		return false
	case other.Tier == tier.Verify:
		return n.MaxAge <= other.MaxAge
	case other.Tier == tier.Tap:
		return n.Tier == tier.Verify || n.Device || !other.Device
	}
	return true
}

// RequestContext is what the client said of its request. Nothing is decided by it
// except which earlier call a correction replaces.
type RequestContext struct {
	CorrelationID    string `json:"correlation_id,omitzero"`
	ConversationID   string `json:"conversation_id,omitzero"`
	AgentID          string `json:"agent_id,omitzero"`
	Goal             string `json:"goal,omitzero"`
	Provenance       string `json:"provenance,omitzero"`
	Narration        string `json:"narration,omitzero"`
	AudioDigest      string `json:"audio_digest,omitzero"`
	ExecutionStarted *bool  `json:"execution_started,omitzero"`
}

// Callback asks for a job on Queue when the approval leaves pending.
type Callback struct {
	Queue string `json:"queue"`
	// Sealed is what the job's handler needs, sealed with the master key.
	Sealed []byte `json:"sealed,omitzero"`
}

// Assurance is how the approval was given: the source of a token's acr, amr and auth_time.
type Assurance struct {
	// Met is the tier that was met, which may be above the one needed.
	Met      tier.Tier `json:"met"`
	AMR      []string  `json:"amr"`
	AuthTime time.Time `json:"auth_time"`
	// Device is the id of the key that was used, if one was.
	Device string `json:"device,omitzero"`
	// Permit is the id of the approval whose permit allowed this call, if one did.
	Permit string `json:"permit,omitzero"`
}

// ACR returns the acr of a token with this assurance.
func (a *Assurance) ACR() string {
	if a.Permit != "" {
		return PermitACR
	}
	return a.Met.ACR()
}

// Token is what is kept of the one access token. The JWT is built from it.
type Token struct {
	ID      string    `json:"jti"`
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires"`
	Holder  Holder    `json:"holder,omitzero"`
}

// Holder names the key that a sender-constrained token is bound to.
type Holder struct {
	DPoPKey     string `json:"jkt,omitzero"`
	Certificate string `json:"x5t#S256,omitzero"`
}

// Redemption records who spent the token.
type Redemption struct {
	Executor    string `json:"executor"`
	ExecutionID string `json:"execution_id,omitzero"`
}

// Outcome is what the executor says happened.
type Outcome struct {
	Succeeded bool           `json:"succeeded"`
	Result    jsontext.Value `json:"result,omitzero"`
}

// Tool returns the name of the held tool, or "" for plain CIBA.
func (r *Request) Tool() string {
	if r.Call == nil {
		return ""
	}
	return r.Call.Tool
}

// Clone returns a copy that can be changed. What the pointer fields refer to
// is shared, so it is replaced and never edited.
func (a *Approval) Clone() *Approval {
	clone := *a
	clone.Requirements = a.Requirements.Clone()
	clone.Votes = slices.Clone(a.Votes)
	clone.First = slices.Clone(a.First)
	for i := range clone.First {
		clone.First[i].Deliveries = slices.Clone(a.First[i].Deliveries)
	}
	return &clone
}

// DenialReason returns the words that went with a no, if any did.
func (a *Approval) DenialReason() string {
	if a.Denial == nil {
		return ""
	}
	return a.Denial.Reason
}
