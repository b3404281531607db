package config

import "github.com/argseal/argseal/internal/person"

// People holds the keys that say where users come from.
type People struct {
	Users []person.User `yaml:"users" doc:"The people who approve. Only id is required."`
}

func (c *Config) checkPeople(f *Faults) {
	for i, user := range c.Users {
		f.Require(c.Pos.At("users").Index(i).At("id"), user.ID)
	}
}
