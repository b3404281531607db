package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/argseal/argseal/internal/glob"
)

// Client is an agent's runtime, another relying party, or an executor.
type Client struct {
	ID       string   `yaml:"id" doc:"The client_id."`
	Name     string   `yaml:"name" doc:"Who is asking, as the card says it. The default is the id."`
	Secret   Secret   `yaml:"secret" doc:"The client secret, for Basic or form post."`
	Scopes   []string `yaml:"scopes" doc:"The scopes that it may ask for."`
	Tools    []string `yaml:"tools" doc:"The tools that it may ask for: names or globs."`
	Redeems  []string `yaml:"redeems" doc:"The tools whose tokens it may redeem: names or globs."`
	Disabled bool     `yaml:"disabled" doc:"A disabled client is refused, and its open approvals are cancelled."`

	LongPoll     time.Duration `yaml:"long_poll" doc:"Hold its polls this long without being asked."`
	ConcealUsers bool          `yaml:"conceal_users" doc:"On every route, an unknown user looks like one who never answers."`
	RequireCall  bool          `yaml:"require_call" doc:"Refuse its requests that hold no call."`
	ShortCode    bool          `yaml:"short_code" doc:"The person must type a short code that the agent speaks."`
}

// MayAsk reports whether the client may ask for the tool.
func (c *Client) MayAsk(tool string) bool { return matchesAny(c.Tools, tool) }

// MayRedeem reports whether the client may redeem tokens for the tool.
func (c *Client) MayRedeem(tool string) bool { return matchesAny(c.Redeems, tool) }

func matchesAny(patterns []string, tool string) bool {
	return tool != "" && slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, tool) })
}

func (c *Client) check(at Pos, f *Faults) {
	f.Require(at.At("id"), c.ID)
	c.Name = cmp.Or(c.Name, c.ID)
}
