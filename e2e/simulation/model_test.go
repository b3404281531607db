package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/testbed/softkey"
)

// These figures are from the user docs.
const (
	maxFailedChecks = 5
	maxTakeBacks    = 3
	maxTries        = 20
	deniedFor       = 10 * time.Minute
	mutedFor        = 20 * time.Minute
)

// A verdict is what the docs say of something. Where they leave it open, the
// server may choose, and the model follows it. Combine verdicts with min and max.
type verdict int

const (
	no verdict = iota
	maybe
	yes
)

func when(holds bool) verdict {
	if holds {
		return yes
	}
	return no
}

// unless is yes, or maybe if there is a doubt.
func unless(doubt bool) verdict { return max(maybe, when(!doubt)) }

// allows reports whether the verdict leaves room for what happened.
func (v verdict) allows(happened bool) bool { return v == maybe || happened == (v == yes) }

// model is all that has happened, as people and agents could know it.
type model struct {
	*world
	now      time.Time
	requests []*request
	permits  []*permit
	halts    []halt
	// changed is when a person, a device or the policy last changed.
	changed time.Time
	// sent has the webhooks that have arrived, by their ids.
	sent map[string]bool
}

type person struct {
	id, manager string
	groups      []string
	inSCIM      bool

	disabledByAdmin, disabledAtSource bool
	// devices includes those that are gone.
	devices                  []*device
	lastRemoval, lastDisable time.Time
	// changed is when their groups or their being enabled last changed.
	changed time.Time
	// lastPrompt is the latest try to prompt them, about anything.
	lastPrompt time.Time
	away       *absence
}

func (p *person) String() string { return p.id }

func (p *person) enabled() bool { return !p.disabledByAdmin && !p.disabledAtSource }

type deviceKind string

const (
	passkey deviceKind = "passkey"
	app     deviceKind = "app"
	phone   deviceKind = "phone"
)

type device struct {
	label int
	kind  deviceKind
	// id is the server's.
	id       string
	added    time.Time
	gone     bool
	verifies bool
	// invitedBy is the admin token that invited it. It limits the key's vote if isReplacement.
	invitedBy     string
	isReplacement verdict

	key          *softkey.Key
	token, topic string
}

func (d *device) String() string { return fmt.Sprintf("%s %d", d.kind, d.label) }

func (p *person) device(label int) *device {
	return find(p.devices, func(d *device) bool { return d.label == label })
}

// has returns the devices of those kinds that are not gone.
func (p *person) has(kinds ...deviceKind) []*device {
	return filter(p.devices, func(d *device) bool { return !d.gone && slices.Contains(kinds, d.kind) })
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// call is what an agent asks for, and how.
type call struct {
	client, user, tool, customer string
	amount                       int
	// signsIn is set for /bc-authorize, and not for /gate.
	signsIn        bool
	acceptsChanges bool
}

func (c call) args() string { return fmt.Sprintf(`{"amount":%d,"customer":%q}`, c.amount, c.customer) }

func (c call) String() string {
	route := "/gate"
	if c.signsIn {
		route = "/bc-authorize"
	}
	return fmt.Sprintf("%s asks %s at %s for %s %s", c.client, c.user, route, c.tool, c.args())
}

// sameAs ignores how the call was made.
func (c call) sameAs(other call) bool {
	other.signsIn, other.acceptsChanges = c.signsIn, c.acceptsChanges
	return c == other
}

type request struct {
	call
	label                int
	id, authReqID, token string
	state                string
	created, expires     time.Time
	// deadline is when the present state runs out.
	deadline, ended time.Time
	// decoy is set if a concealed client asked for a disabled user, or one with too few approvers.
	decoy bool
	// wasChanged is set once an approver's change has replaced it. Its id and links then lead to the change.
	wasChanged bool
	inBatch    bool

	needs
	places    []*places
	approvers map[*person]*approver
	// under is the permit that let it through, if one did.
	under *permit

	// mustBecome is the state that the current step has to leave it in, and mayBecome one that it can.
	mustBecome, mayBecome string
	deniedBy              *person
	// bars says whether its denial keeps the call from being asked again.
	bars     verdict
	reported time.Time
	// faulted is set if a message about it has failed, or was cut off by a restart.
	faulted bool
}

// needs is what each approver must do.
type needs struct{ verify, device bool }

// places are a requirement of a request.
type places struct {
	requirement
	// The escalation is due at escalateBy, and escalated says whether it has begun.
	escalateBy time.Time
	escalated  verdict
}

// approver is what one person has had of a request, and has done with it.
type approver struct {
	vote                    *vote
	failedChecks, takeBacks int
	tookBack, saw           bool
	// stints counts the times that they came to be among those who may answer.
	stints   int
	eligible bool

	prompts []*prompt
	// reopened counts those of the prompts that gave a notification its buttons back.
	closed, reopened int
	// trouble is the latest try to prompt them that failed.
	trouble     *prompt
	failedTries int
	// looked sums up what their card should have shown when it was last checked.
	looked string
}

type prompt struct {
	*message
	at time.Time
	// takeBacks is the approver's count when it was sent.
	takeBacks int
	phone     *device
	// closed is set while a notification with no yes on it has taken its place.
	closed bool
}

type vote struct {
	at time.Time
	// key is nil for a link or a button.
	key *device
	// standsFor is set for a deputy's yes, and namedBy if an admin made them the deputy.
	standsFor *person
	namedBy   string
}

func (r *request) String() string { return fmt.Sprintf("request %d", r.label) }

func (r *request) isOpen() bool {
	return slices.Contains([]string{"pending", "approved", "issued"}, r.state)
}

func (r *request) of(p *person) *approver {
	if r.approvers[p] == nil {
		r.approvers[p] = &approver{}
	}
	return r.approvers[p]
}

func (a *approver) isOut() bool { return a.failedChecks >= maxFailedChecks }

func (m *model) request(label int) *request {
	return find(m.requests, func(r *request) bool { return r.label == label })
}

func (m *model) inState(states ...string) []*request {
	return filter(m.requests, func(r *request) bool { return slices.Contains(states, r.state) })
}

func (m *model) openRequests() []*request { return filter(m.requests, (*request).isOpen) }

func (m *model) needsOf(c call) needs {
	t := m.tool(c.tool)
	return needs{verify: t.verify || t.raises && c.amount > bigAmount, device: t.needsDevice()}
}

// covers reports whether a yes that meets n also meets the other.
func (n needs) covers(other needs) bool {
	return n.verify || !other.verify && (n.device || !other.device)
}

func (m *model) newRequest(c call) *request {
	expires := m.now.Add(m.tool(c.tool).expiry)
	r := &request{
		call: c, state: "pending", created: m.now, expires: expires, deadline: expires,
		decoy: !m.person(c.user).enabled(), needs: m.needsOf(c), approvers: map[*person]*approver{},
	}
	m.tighten(r)
	r.decoy = r.decoy || c.client == concealed && !m.hasEnoughPeople(r)
	return r
}

// tighten adds what the policy now requires. It never takes a requirement away.
func (m *model) tighten(r *request) {
	wanted := slices.Clone(m.tool(r.tool).approvers)
	if len(wanted) == 0 || r.signsIn {
		wanted = append(wanted, requirement{who: crowd{self: true}, count: 1})
	}
	for _, w := range wanted {
		known := find(r.places, func(p *places) bool { return p.who == w.who })
		if known == nil {
			r.places = append(r.places, &places{requirement: w, escalateBy: m.now.Add(w.escalateAfter)})
		} else {
			known.count = max(known.count, w.count)
		}
	}
}

// nextDeadline returns the next moment at which time alone changes a request, or limit if that is earlier.
func (m *model) nextDeadline(limit time.Time) time.Time {
	consider := func(moment time.Time) {
		if moment.After(m.now) && moment.Before(limit) {
			limit = moment
		}
	}
	for _, p := range filter(m.people, m.isAway) {
		consider(p.away.until)
	}
	for _, r := range m.openRequests() {
		consider(r.deadline)
		if r.state != "pending" {
			continue
		}
		for _, p := range r.places {
			consider(p.escalateBy)
		}
		for _, after := range m.tool(r.tool).reminders {
			consider(r.created.Add(after))
		}
	}
	return limit
}
