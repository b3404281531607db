package config

// OpenID holds the keys of the OpenID endpoints.
type OpenID struct {
	Clients []Client `yaml:"clients" doc:"The programs that ask for approvals or redeem tokens."`
}

func (c *Config) checkOpenID(f *Faults) {
	for i := range c.Clients {
		c.Clients[i].check(c.Pos.At("clients").Index(i), f)
	}
}
