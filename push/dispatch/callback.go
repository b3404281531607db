package dispatch

import (
	"context"
	"net/http"
	"strconv"

	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/push/internal/driver"
)

// Mount adds the routes that the channels' vendors post to.
func (d *Dispatcher) Mount(mux *http.ServeMux) {
	for _, ch := range d.channels {
		if receiver, ok := ch.sender.(driver.Receiver); ok {
			for pattern, handler := range receiver.Routes() {
				mux.Handle(pattern, handler.Serve(d.Log))
			}
		}
	}
}

// inbound is the [driver.Inbound] of one channel.
type inbound struct {
	*Dispatcher
	channel *channel
}

func (in inbound) Unsigned(err error, fix string) error {
	in.warnSeldom(in.channel, "refused a callback", err.Error(), "if it was the vendor's, "+fix)
	return refusal.New(refusal.Forbidden, "%v", err)
}

func (in inbound) Report(ctx context.Context, report *driver.Report) error {
	p, err := in.load(ctx, report.Approval, strconv.Itoa(report.Delivery))
	if p == nil || p.delivery().Channel != in.channel.Name || p.delivery().Ref != "" && p.delivery().Ref != report.Ref {
		return err
	}
	fate := service.Fate{Delivery: p.index, Try: report.Try}
	if report.Failure != nil {
		fate.Reason = report.Failure.Reason
	}
	counted, err := in.Service.RecordFate(ctx, p.ID, fate)
	if counted && report.Failure != nil {
		in.noteFailures(ctx, in.channel, p.approver(), outcomes{{to: report.To, failure: report.Failure}})
	}
	return err
}
