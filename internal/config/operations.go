package config

// Operations holds the keys of metrics, proxies and load.
type Operations struct{}

func (c *Config) checkOperations(*Faults) {}
