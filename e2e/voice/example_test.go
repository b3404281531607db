package voice_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestTheExampleBackEndRunsOnlySignedCalls(t *testing.T) {
	t.Parallel()
	port := testbed.FreePort(t)
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	l := open(t, testbed.Options{Config: fmt.Sprintf(`platforms: [{id: json, forward: {url: %q, secret: %q}}]`, url, testbed.HookSecret)})

	backEnd := l.NodeScript(filepath.Join(testbed.Root(t), "examples", "voice", "backend.mjs"))
	backEnd.Env = append(backEnd.Env, fmt.Sprintf("PORT=%d", port), "FORWARD_SECRET="+testbed.HookSecret)
	if err := backEnd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backEnd.Wait() })
	testbed.Eventually(t, "the back end to refuse an unsigned call", func() bool {
		response, err := l.HTTP.Post(url, "application/json", strings.NewReader(`{"type":"call.run"}`))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusUnauthorized
	})

	if h := l.dial("json", strangeNumber).until("succeeded", "opening_hours", `{"day":"Monday"}`); !strings.Contains(h.get("result"), `"ran":"opening_hours"`) {
		t.Fatalf("got %s", h)
	}
}
