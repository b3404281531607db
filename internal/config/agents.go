package config

// Agents holds the keys of voice platforms.
type Agents struct{}

// ToolAgents holds what voice platforms need of one tool.
type ToolAgents struct{}

func (c *Config) checkAgents(*Faults) {}
