package config

import (
	"strings"
	"testing"
)

func TestFaultsOfVoicePlatforms(t *testing.T) {
	const good = cleanFile + `  hours: {tier: none, public: true}
platforms:
  - id: line
    kind: Vapi
    secret: sample-platform-secret-0123456789abcdef
    tools: [refund, hours]
    forward: {url: "https://tools.example.com/run", secret: whsec_c2FtcGxlLXdlYmhvb2stc2VjcmV0LTAxMjM0NTY3ODk=}
`
	if _, err := loadText(t, t.TempDir(), good); err != nil {
		t.Fatal(err)
	}
	for _, change := range [][3]string{
		{"none, public", "tap, public", "only for tier none"},
		{"public: true", `public: true, raise: [{when: "true", tier: tap}]`, "no rule that lifts"},
		{"{tier: tap}", "{tier: tap, repeatable: true}", "runs once"},
		{"id: line", "id: agent", "id of its own"},
		{"id: line", "id: a/b", "ends the tool URL"},
		{"kind: Vapi", "kind: json", "whsec_"},
		{"kind: Vapi", "kind: Vapi\n    hold: 2m", "hold"},
		{"sample-platform-secret-", "", "at least 24"},
		{"    forward:", "    #", "no tool that has a back end"},
		{"[refund, hours]", "[refnud]", "refnud"},
		{"  hours:", "  argseal_sign_in: {tier: none}\n  hours:", "caller ID can be forged"},
	} {
		_, err := loadText(t, t.TempDir(), strings.Replace(good, change[0], change[1], 1))
		if err == nil || !strings.Contains(err.Error(), change[2]) {
			t.Errorf("with %q: got %v, want %q", change[1], err, change[2])
		}
	}
}
