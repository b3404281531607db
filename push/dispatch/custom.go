package dispatch

import (
	"context"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/user/person"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
)

// custom is the section of a channel that a Go program supplies. sender is nil
// in any other process that reads the same config, such as a command.
type custom struct {
	*config.Channel
	sender push.Channel
}

func (c *custom) driver(name string) driver.Driver {
	kind := driver.Driver{Name: name}
	if addresser, ok := c.sender.(push.Addresser); ok {
		kind.Addresses = func(u *person.User, _ *person.Profile) []string {
			return addresser.Addresses(push.Person{ID: u.ID, Name: u.Name, Email: u.Email, Phone: u.Phone})
		}
	}
	return kind
}

func (c *custom) Open(*driver.Host, config.Pos, *config.Faults) push.Channel {
	if c.sender == nil {
		return absent{}
	}
	return c.sender
}

func (*custom) Settings() []driver.Setting { return nil }

// absent stands for a program's own channel outside that program.
type absent struct{}

func (absent) Send(context.Context, *push.Message) (string, error) {
	return "", &push.Failure{
		Cause: push.Misconfigured, Reason: "this channel is part of a Go program, and this process is not that program",
		Fix: "serve this config with that program, and test the channel from its console",
	}
}
