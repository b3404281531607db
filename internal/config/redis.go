package config

// Redis is the shared store of several nodes.
type Redis struct {
	URL Secret `yaml:"url" doc:"The server, as redis:// or rediss:// with any user, password and database."`
}

func (c *Config) checkRedis(f *Faults) {
	f.Require(c.Pos.At("redis", "url"), string(c.Redis.URL))
}
