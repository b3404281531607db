package main

import (
	"os"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestTheExampleCompletesAnApproval(t *testing.T) {
	// A stopped bed lends its address, its webhook receiver and its clients.
	bed := testbed.Start(t, testbed.Options{Stopped: true, Binary: "unused"})
	t.Setenv("ISSUER", bed.Issuer)
	t.Setenv("HOOK_URL", bed.Hook.URL)
	t.Setenv("HOOK_SECRET", testbed.HookSecret)
	config, err := os.ReadFile("argseal.yaml")
	if err != nil {
		t.Fatal(err)
	}
	file, ended := bed.Write("example.yaml", string(config)), make(chan error, 1)
	go func() { ended <- serve(t.Context(), bed.Issuer, testbed.AgentSecret, file) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	testbed.Eventually(t, "the provider", func() bool { return len(ended) > 0 || bed.Anyone().Get("/readyz").Status == 200 })

	token := bed.Ask(testbed.Params{"scope": "openid", "login_hint": "id2"}).Approve().Token()
	bed.Agent.JSON("/redeem", `{"token":%q,"sub":"id2","tool":"refund","args":%s}`, token, testbed.RefundArgs).Want(200, "")
}
