package config

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Pages holds the keys of the pages that people see.
type Pages struct {
	Site Site `yaml:"pages" doc:"The card, the inbox and enrolment."`
}

// Site is how the pages look, and how long they trust a browser.
type Site struct {
	Name          string        `yaml:"name" doc:"The name at the top of every page, and on passkeys."`
	LogoFile      Path          `yaml:"logo_file" doc:"A PNG, JPEG, WebP or SVG of up to 256 KiB, shown beside the name."`
	SessionTTL    time.Duration `yaml:"session_ttl" doc:"How long a browser stays signed in after a passkey check."`
	InvitationTTL time.Duration `yaml:"invitation_ttl" doc:"How long an invitation to enrol a device is good for."`
}

func (c *Config) checkPages(f *Faults) {
	const day, longestName = 24 * time.Hour, 64
	at, site := c.Pos.At("pages"), &c.Site
	site.Name = cmp.Or(strings.TrimSpace(site.Name), "Argseal")
	if utf8.RuneCountInString(site.Name) > longestName || strings.ContainsFunc(site.Name, unicode.IsControl) {
		f.Add(at.At("name"), "must be one line of up to %d characters; shorten it", longestName)
	}
	if !at.At("session_ttl").Set() {
		site.SessionTTL = 30 * time.Minute
	}
	if !at.At("invitation_ttl").Set() {
		site.InvitationTTL = day
	}
	Between(f, at.At("session_ttl"), site.SessionTTL, time.Minute, 30*day)
	Between(f, at.At("invitation_ttl"), site.InvitationTTL, time.Second, 30*day)
}
