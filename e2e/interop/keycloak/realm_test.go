//go:build interop

// Package keycloak_test runs the built binary beside a real Keycloak.
package keycloak_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
)

const secret = "sample-keycloak-secret"

// realm is a running Keycloak, whose authentication channel is the bed.
type realm struct {
	*testbed.Bed
	t      *testing.T
	issuer string
}

func startRealm(t *testing.T, config string) *realm {
	home := os.Getenv("ARGSEAL_KEYCLOAK")
	if home == "" {
		t.Fatal("run this with `scripts/interop keycloak`, which installs Keycloak")
	}
	port := fmt.Sprint(testbed.FreePort(t))
	base := "http://127.0.0.1:" + port
	r := &realm{t: t, issuer: base + "/realms/staff"}
	r.Bed = testbed.Start(t, testbed.Options{Config: config, Env: []string{"REALM=" + r.issuer}})

	log, err := os.Create(r.Write("keycloak.log", ""))
	must(t, err)
	server := exec.CommandContext(t.Context(), filepath.Join(home, "bin", "kc.sh"), "start", "--optimized", "--cache=local",
		"--http-enabled=true", "--http-host=127.0.0.1", "--http-port="+port, "--hostname="+base,
		"--spi-ciba-auth-channel--ciba-http-auth-channel--http-authentication-channel-uri="+r.Issuer+"/keycloak")
	server.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "JAVA_OPTS_APPEND=-XX:TieredStopAtLevel=1",
		"KC_BOOTSTRAP_ADMIN_CLIENT_ID=admin", "KC_BOOTSTRAP_ADMIN_CLIENT_SECRET=" + secret,
	}
	// The script passes this signal on to Java, which would outlive a kill.
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	server.Stdout, server.Stderr = log, log
	must(t, server.Start())
	ended := make(chan error, 1)
	go func() { ended <- server.Wait() }()
	t.Cleanup(func() {
		_, _ = <-ended, log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("Keycloak wrote:\n%s", text[max(0, len(text)-8000):])
		}
	})

	var admin string
	for deadline := time.Now().Add(5 * time.Minute); admin == ""; time.Sleep(250 * time.Millisecond) {
		if len(ended) > 0 || time.Now().After(deadline) {
			t.Fatal("Keycloak did not start")
		}
		admin = r.serviceToken(base+"/realms/master", "admin")
	}
	text, err := os.ReadFile("testdata/realm.json")
	must(t, err)
	filled := strings.NewReplacer("${REALM}", r.issuer, "${ISSUER}", r.Issuer).Replace(string(text))
	r.at(base).With("Authorization", "Bearer "+admin).Send("POST", "/admin/realms", "application/json", filled).Want(201, "")
	return r
}

func (r *realm) at(base string) testbed.Client { return r.Anyone().On(&testbed.Node{URL: base}) }

func (r *realm) serviceToken(issuer, client string) string {
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {client}, "client_secret": {secret}}
	return r.at(issuer).Form("/protocol/openid-connect/token", form).Field("access_token")
}

// ask has openid-client ask Keycloak, lets answer deal with the prompt if one
// comes, and returns what the client got.
func (r *realm) ask(client string, parameters testbed.Params, answer func(testbed.Message)) string {
	r.t.Helper()
	encoded, err := json.Marshal(parameters)
	must(r.t, err)
	before := len(r.Hook.Messages("approval.requested"))
	script := r.NodeScript("testdata/agent.mjs", r.issuer, client, string(encoded))
	script.Env = []string{"HOME=" + r.t.TempDir()}
	printed := make(chan string, 1)
	go func() {
		output, _ := script.CombinedOutput()
		printed <- string(output)
	}()
	testbed.Eventually(r.t, "a prompt or a refusal", func() bool { return len(r.Hook.Messages("approval.requested"))+len(printed) > before })
	if prompts := r.Hook.Messages("approval.requested"); len(prompts) > before {
		answer(prompts[before])
	}
	return <-printed
}

func (r *realm) decide(decision string) func(testbed.Message) {
	return func(prompt testbed.Message) { r.Anyone().Decide(prompt, decision).Want(200, "") }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
