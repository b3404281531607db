package config

import "cmp"

// Operations holds the keys of reloading and monitoring.
type Operations struct {
	Reload  Reload   `yaml:"reload" doc:"When the config is read again: signal (the default) on SIGHUP, and watch also when this file or one that it names changes."`
	Metrics *Metrics `yaml:"metrics" doc:"Serve Prometheus metrics on a listener of their own. Without this key there is none."`
}

// Reload says when a server reads its config again.
type Reload string

// The ways of reloading.
const (
	OnSignal Reload = "signal"
	OnChange Reload = "watch"
)

// Metrics is the listener for monitoring. Tenants may share one.
type Metrics struct {
	Listen    string `yaml:"listen" doc:"The host and port of /metrics. It asks for no credentials, so keep it private."`
	Profiling bool   `yaml:"profiling" doc:"Also serve Go's profiles there, under /debug/pprof/."`
}

func (c *Config) checkOperations(f *Faults) {
	c.Reload = OneOf(f, c.Pos.At("reload"), cmp.Or(c.Reload, OnSignal), OnSignal, OnChange)
	switch at := c.Pos.At("metrics", "listen"); {
	case c.Metrics == nil:
	case c.Metrics.Listen == "":
		f.Add(at, "is missing; write it like 127.0.0.1:9464")
	case c.Metrics.Listen == c.Listen:
		f.Add(at, "is also the public listen address; give metrics a port of their own")
	default:
		f.Address(at, c.Metrics.Listen)
	}
}
