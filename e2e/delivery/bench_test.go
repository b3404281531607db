package delivery_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
)

// BenchmarkFirstPrompt times from the client's reading of the acknowledgement to
// the webhook's arrival. A prompt that overtakes the acknowledgement counts as
// zero, so the time from the start of the request is reported too.
func BenchmarkFirstPrompt(b *testing.B) {
	b.Run("alone", func(b *testing.B) { firstPrompt(b) })
	b.Run("while_sms_hangs", func(b *testing.B) { firstPrompt(b, "sms") })
}

func firstPrompt(b *testing.B, hanging ...string) {
	arrived := make(chan time.Time, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived <- time.Now()
	}))
	defer receiver.Close()
	vendors := standin.NewAll(b)
	vendors.Twilio.FailAlways(standin.Fault{Hang: true})
	bed := testbed.Start(b, testbed.Options{
		Config: vendors.Channels(hanging...) + "  webhook: {url: '" + receiver.URL + "', events: [approval.requested]}",
	})
	var fromAck, fromRequest []time.Duration
	for b.Loop() {
		began := time.Now()
		bed.Ask(testbed.Params{"authorization_details": ""})
		acknowledged := time.Now()
		at := <-arrived
		fromAck, fromRequest = append(fromAck, max(at.Sub(acknowledged), 0)), append(fromRequest, at.Sub(began))
	}
	if len(hanging) > 0 {
		testbed.Eventually(b, "a text to hang", func() bool { return vendors.Twilio.Tries() > 0 })
	}
	for name, times := range map[string][]time.Duration{"ack": fromAck, "request": fromRequest} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms-from-"+name+"-p50")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "ms-from-"+name+"-p99")
	}
}
