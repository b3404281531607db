package config

// Operations holds the keys of monitoring.
type Operations struct {
	Metrics *Metrics `yaml:"metrics" doc:"Serve Prometheus metrics on a listener of their own. Without this key there is none."`
}

// Metrics is the listener for monitoring. Tenants may share one.
type Metrics struct {
	Listen    string `yaml:"listen" doc:"The host and port of /metrics. It asks for no credentials, so keep it private."`
	Profiling bool   `yaml:"profiling" doc:"Also serve Go's profiles there, under /debug/pprof/."`
}

func (c *Config) checkOperations(f *Faults) {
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
