package docs_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestTheVoiceAgentGuide(t *testing.T) {
	g, port := follow(t, "voice-agent.md"), fmt.Sprint(testbed.FreePort(t))
	g.own = append(g.own, ":3000", ":"+port, "kind: elevenlabs", "kind: elevenlabs\n    hold: 40s")
	// The person answers by link here, where the guide's reader uses a passkey.
	g.save("issuer:", "argseal.yaml", fmt.Sprintf("channels: {webhook: {url: %q, secret: %q}}\n", g.Hook.URL, testbed.HookSecret))
	g.run("umask 077")
	g.env = append(g.env, "BASH_ENV=secrets.sh", "PORT="+port)
	err := os.WriteFile(filepath.Join(g.folder, "backend.mjs"), []byte(read(t, "examples/voice/backend.mjs")), 0o600)
	if err == nil {
		err = os.Symlink(filepath.Join(testbed.Root(t), "node_modules"), filepath.Join(g.folder, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	g.serve(". ./secrets.sh")
	testbed.Eventually(t, "the back end", func() bool {
		answer, err := g.HTTP.Get("http://127.0.0.1:" + port)
		return err == nil && answer.Body.Close() == nil
	})
	g.run("argseal users invite")

	approve := func(nth int, code string) string {
		testbed.Eventually(t, "a prompt", func() bool { return len(g.Hook.Messages("approval.requested")) > nth })
		prompt := g.Hook.Messages("approval.requested")[nth]
		form := url.Values{"card": {prompt.Card}, "decision": {"approve"}, "code": {code}}
		g.Anyone().With("Accept", "application/json").Form(prompt.URL, form).Want(200, "")
		return testbed.Field(prompt.Body, "data.title")
	}
	approve(0, regexp.MustCompile(`\d \d \d \d`).FindString(g.run("curl")))
	repeated := g.start("curl")
	if title := approve(1, ""); !strings.Contains(read(t, "docs/guides/voice-agent.md"), `"`+regexp.MustCompile(`\p{Cf}`).ReplaceAllString(title, "")+`"`) {
		t.Errorf("the guide does not have the title %q", title)
	}
	repeated()
}
