// Package metrics counts what tenants do, for Prometheus. Every label's value
// comes from the config or from a list in the code, never from a request, so no
// client can grow the set of series or put a person's data in it.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/argseal/argseal/store"
)

// Process reads the figures that belong to no one tenant.
type Process struct {
	// Shed is the number of requests refused for overload.
	Shed func() float64
	// ReloadRefused is 1 while the last reload stands refused, and else 0.
	ReloadRefused func() float64
}

// Registry is the metrics of one listener.
type Registry struct{ all *prometheus.Registry }

// New returns a registry with no tenant.
func New(process Process) *Registry {
	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(all)
	with.NewCounterFunc(prometheus.CounterOpts{
		Name: "argseal_shed_requests_total", Help: "Requests answered with 503 because the process was overloaded.",
	}, process.Shed)
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "argseal_reload_refused", Help: "1 if the last reload was refused, so that an older config is running.",
	}, process.ReloadRefused)
	return &Registry{all}
}

// Handler serves the metrics.
func (r *Registry) Handler() http.Handler {
	const scrapesAtOnce = 8
	return promhttp.HandlerFor(r.all, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
}

// Meter counts one tenant's work.
type Meter struct {
	events
	requests
}

// Add returns the meter of a tenant. It is called once for each issuer.
func (r *Registry) Add(issuer string, st store.Store) *Meter {
	own := prometheus.WrapRegistererWith(prometheus.Labels{"issuer": issuer}, r.all)
	own.MustRegister(newHealth(st))
	with := promauto.With(own)
	return &Meter{newEvents(with), newRequests(with)}
}

func counter(with promauto.Factory, name, help string, labels ...string) *prometheus.CounterVec {
	return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}
