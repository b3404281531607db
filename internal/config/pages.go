package config

// Pages holds the keys of the pages that people see.
type Pages struct{}

func (c *Config) checkPages(*Faults) {}
