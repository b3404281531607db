package config

import (
	"time"

	"github.com/argseal/argseal/internal/tier"
)

// Policy holds what each tool needs.
type Policy struct {
	Tools map[string]*Tool `yaml:"tools" doc:"Tools by name or glob. An unlisted tool is refused."`

	Locale     string `yaml:"locale" doc:"The language for users who have none that a catalogue covers. The default is en."`
	LocalesDir Path   `yaml:"locales_dir" doc:"A folder of catalogues, such as fr.yaml, that add languages or override wording."`
}

// Tool is the operator's word on one tool, or on all that fit a glob.
type Tool struct {
	Tier     tier.Tier     `yaml:"tier" doc:"What a call needs: none, voice, tap or verify."`
	Audience string        `yaml:"audience" doc:"The aud of its tokens. The default is the issuer."`
	Parallel bool          `yaml:"parallel" doc:"A later call in the same conversation does not replace an earlier one."`
	Expiry   time.Duration `yaml:"expiry" doc:"The longest lifetime of a request for this tool."`

	ToolDelivery `yaml:",inline"`
	ToolAgents   `yaml:",inline"`
}

func (c *Config) checkPolicy(*Faults) {}
