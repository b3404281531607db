package config

// Evidence holds the keys of the audit log.
type Evidence struct{}

func (c *Config) checkEvidence(*Faults) {}
