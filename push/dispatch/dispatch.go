// Package dispatch gets messages to people. It plans each request's prompts,
// runs the jobs that send them, and takes the vendors' callbacks. It changes an
// approval only through the service, and no request ever waits for it.
package dispatch

import (
	"log/slog"
	"sync/atomic"

	"github.com/argseal/argseal/internal/approval/secret"
	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/httpx/outbound"
	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/records/jobs"
	"github.com/argseal/argseal/internal/text/locale"
	"github.com/argseal/argseal/internal/user/notice"
	"github.com/argseal/argseal/push/slack"
	"github.com/argseal/argseal/push/sms"
	"github.com/argseal/argseal/push/webpush"
)

// Dispatcher serves one tenant under one config.
type Dispatcher struct {
	Parts
	config *config.Config
	// channels holds those that are set up.
	channels map[string]*channel
	// routing is the tenant's, with the default filled in.
	routing  []config.Step
	catalogs *locale.Catalogs

	// These are nil unless their channel is set up. They take more than messages.
	slack   *slack.Channel
	sms     *sms.Channel
	webPush *webpush.Channel

	vapid   atomic.Pointer[webpush.Key]
	pauses  atomic.Pointer[knownPauses]
	journal journal
}

// Parts are what a dispatcher needs once there is a store.
type Parts struct {
	Service *service.Service
	Secrets *secret.Deriver
	Records *records.DB
	Users   service.Users
	Master  *masterkey.Key
	Log     *slog.Logger
}

// New builds the channels of a config, which may have faults, and adds those
// that it finds. It touches no network. The result can plan, but not yet send.
func New(cfg *config.Config, catalogs *locale.Catalogs, guarded *outbound.Client, faults *config.Faults) *Dispatcher {
	d := &Dispatcher{config: cfg, channels: map[string]*channel{}, routing: cfg.Routing, catalogs: catalogs}
	d.build(guarded, faults)
	if len(d.routing) == 0 {
		d.routing = []config.Step{{Channels: d.Names()}}
	}
	return d
}

// Attach gives the runner the dispatcher's queues. Each channel has its own, so
// one that hangs delays no other. A channel that is not set up has them too:
// an earlier config may have left it jobs, which must end.
func (d *Dispatcher) Attach(parts Parts, runner *jobs.Runner) {
	const leftoversAtOnce, noticesAtOnce = 16, 32
	d.Parts = parts
	runner.Handle(notice.Queue, noticesAtOnce, d.notice)
	for _, name := range config.ChannelNames() {
		limit := leftoversAtOnce
		if ch := d.channels[name]; ch != nil {
			limit = ch.Concurrency
		}
		runner.Handle(service.PromptQueue(name), limit, d.prompt)
		if closes(name) {
			runner.Handle(service.CloseQueue(name), limit, d.close)
		}
	}
}

// Names lists the channels that are set up.
func (d *Dispatcher) Names() []string {
	var names []string
	for _, name := range config.ChannelNames() {
		if d.channels[name] != nil {
			names = append(names, name)
		}
	}
	return names
}

// LinkApproves reports whether a channel's link may approve by itself. That of
// a channel which has been removed may not.
func (d *Dispatcher) LinkApproves(name string) bool {
	ch := d.channels[name]
	return ch != nil && ch.LinkApproves
}
