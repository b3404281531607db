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
	// Request never changes after the first commit.
	Request *Request `json:"request,omitzero"`

	// Changed is when the approval entered its state.
	Changed time.Time `json:"changed"`
	// Seen is when the card was first shown to the person.
	Seen time.Time `json:"seen,omitzero"`
	// FailedChecks counts passkey checks that failed or were dismissed.
	FailedChecks int `json:"failed_checks,omitzero"`
	// WrongCodes counts short codes that were typed wrongly.
	WrongCodes int `json:"wrong_codes,omitzero"`

	// Facts is a fingerprint of what the tool's back end said of the call, if it was asked.
	Facts string `json:"facts,omitzero"`
	// CollectBy is when a yes that came close to the request's expiry lapses.
	CollectBy time.Time `json:"collect_by,omitzero"`
	// Collector is a keyed hash of the Idempotency-Key of the poll that got the token.
	Collector string `json:"collector,omitzero"`
	// Reminders counts the reminders that have gone out.
	Reminders int `json:"reminders,omitzero"`
	// Permitted is set if the yes also granted the permit that the card offered.
	Permitted bool `json:"permitted,omitzero"`
	// Reported is set if the user said that they had not asked for it, after it had ended.
	Reported bool `json:"reported,omitzero"`
	// Keep is the earliest time at which the approval may leave the working set.
	Keep time.Time `json:"keep,omitzero"`

	Team       *Team       `json:"team,omitzero"`
	Denial     *Denial     `json:"denial,omitzero"`
	Callback   *Callback   `json:"callback,omitzero"`
	Deliveries []Delivery  `json:"deliveries,omitzero"`
	Assurance  *Assurance  `json:"grant,omitzero"`
	Token      *Token      `json:"token,omitzero"`
	Redemption *Redemption `json:"redemption,omitzero"`
	Outcome    *Outcome    `json:"outcome,omitzero"`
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
	// Audience is the token's; empty for the issuer.
	Audience string `json:"audience,omitzero"`

	// Card is nil for tier none, which nobody sees.
	Card       *card.Card `json:"card,omitzero"`
	CardDigest string     `json:"card_digest,omitzero"`
	// Narration is what the agent reads out for tier voice.
	Narration string `json:"narration,omitzero"`

	// Correlation ties the events together: the client's id, or else the approval's.
	Correlation string `json:"correlation_id"`

	// Concealed is set if the client must not learn whether the user exists.
	Concealed bool `json:"concealed,omitzero"`
	// Decoy is set if the user does not. Nobody is prompted and nothing redeems.
	Decoy bool `json:"decoy,omitzero"`

	// approver is set in the copy that [Approval.For] makes.
	approver string
}

// Denial is a person's no.
type Denial struct {
	By string `json:"by"`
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
	clone.Deliveries, clone.Team = slices.Clone(a.Deliveries), a.Team.clone()
	return &clone
}

// DenialReason returns the words that went with a no, if any did.
func (a *Approval) DenialReason() string {
	if a.Denial == nil {
		return ""
	}
	return a.Denial.Reason
}
