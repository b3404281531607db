package config

// Delivery holds the keys of channels and routing.
type Delivery struct{}

// ToolDelivery holds the routing of one tool.
type ToolDelivery struct{}

func (c *Config) checkDelivery(*Faults) {}
