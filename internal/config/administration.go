package config

// Administration holds the keys of the console and the admin API.
type Administration struct{}

func (c *Config) checkAdministration(*Faults) {}
