package openid_test

import (
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/argseal/argseal/internal/testbed"
)

func keyOf(t *testing.T, token string) string {
	t.Helper()
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		t.Fatal(err)
	}
	return signed.Signatures[0].Header.KeyID
}

func TestKeysSurviveARestartAndRotateOnEveryNodeWithNoGap(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Nodes: 2, Config: "token_ttl: 10m"})
		issue := func(node int) string {
			return bed.Agent.On(bed.Nodes[node]).Gate("get_balance", "{}").Ack.Field("access_token")
		}
		live := func(node int, token string) string {
			return introspect(bed.Executor.On(bed.Nodes[node]), token).Field("active")
		}
		old := keyOf(t, issue(0))
		bed.Nodes[0].Restart()
		before := issue(0)
		same(t, "the key after a restart", keyOf(t, before), old)

		bed.MustRun("keys", "rotate")
		if set := publicKeys(t, bed.Anyone().On(bed.Nodes[1])); len(set.Keys) != 2 {
			t.Fatalf("%d keys are published, want the old and the coming one", len(set.Keys))
		}
		same(t, "the key while the next is only published", keyOf(t, issue(1)), old)
		if result := bed.Run("keys", "remove", old, "--yes"); result.Exit != 1 || !strings.Contains(result.Stderr, "is signing") {
			t.Fatalf("removing the signing key: %v", result)
		}

		bed.MustRun("keys", "rotate", "--now")
		for node := range bed.Nodes {
			testbed.Eventually(t, "the new key to sign", func() bool {
				token := issue(node)
				same(t, "a token on the other node", live(1-node, token), "true")
				return keyOf(t, token) != old
			})
		}
		same(t, "a token of the retired key", live(1, before), "true")
		if list := bed.MustRun("keys", "list"); !strings.Contains(list, old+"  ES256  retired") || strings.Count(list, "signing") != 1 {
			t.Errorf("keys list printed:\n%s", list)
		}

		bed.MustRun("keys", "remove", old, "--yes")
		testbed.Eventually(t, "the removed key to stop verifying", func() bool { return live(0, before)+live(1, before) == "falsefalse" })
	})
}
