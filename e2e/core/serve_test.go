package core

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

func TestInitWritesAConfigThatServesAndNeverOverwritesOne(t *testing.T) {
	t.Parallel()
	written := func() (dir, text string) {
		dir = t.TempDir()
		run := func(args ...string) testbed.Result {
			cmd := exec.Command(testbed.Binary(t), args...)
			cmd.Dir = dir
			return testbed.Exec(t, cmd)
		}
		if result := run("check"); result.Exit != 1 || !strings.Contains(result.Stderr, "argseal init") {
			t.Errorf("check with no file: %v", result)
		}
		if result := run("init"); result.Exit != 0 || !strings.Contains(result.Stdout, "argseal serve") {
			t.Fatal(result)
		}
		file := filepath.Join(dir, "argseal.yaml")
		data, _ := os.ReadFile(file)
		equal(t, "a second init", run("init").Exit, 1)
		after, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		equal(t, "the file", fmt.Sprint(string(after) == string(data), info.Mode(), run("check").Exit), "true -rw------- 0")
		return dir, string(data)
	}
	_, first := written()
	_, second := written()
	if first == second {
		t.Error("two configs have the same secrets")
	}

	bed := testbed.Start(t, testbed.Options{Stopped: true})
	bed.Write("argseal.yaml", strings.Replace(first, "127.0.0.1:8080", bed.Nodes[0].Address, 1))
	bed.Nodes[0].Start()
	_, secret, _ := strings.Cut(first, "    secret: ")
	bed.Client("agent", strings.Fields(secret)[0]).Ask(nil)
}

func TestCheckListsEveryFaultWithItsLine(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{Stopped: true})
	bed.Write("bad.yaml", `issuer: http://example.com
tls: {cert_file: none.pem, key_file: none.pem}
clients:
  - {id: agent, secrt: x}
tools:
  hold: {tier: voice}
  refund: {tier: tap, raise: [{when: "args.amount >", tier: verify}]}
`)
	for _, command := range []string{"check", "serve"} {
		result := bed.Run(command, "--config", "bad.yaml")
		for _, want := range []string{"bad.yaml:1: issuer", "bad.yaml:2: tls", "bad.yaml:4: clients[0].secrt", "bad.yaml:6: tools.hold", "bad.yaml:7: tools.refund.raise[0]"} {
			if result.Exit != 1 || !strings.Contains(result.Stderr, want) {
				t.Errorf("%s does not report %q: %v", command, want, result)
			}
		}
	}
}

func TestABusyPortIsNamedWithItsFix(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	if result := bed.Run("serve"); result.Exit != 1 || !strings.Contains(result.Stderr, "change listen") {
		t.Error(result)
	}
}

func TestTheFlowRunsOverTLSUnderAPathPrefixOnAnyHost(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{TLS: true, Prefix: "/auth/ciba"})
	bed.Agent = bed.Agent.With("Host", "internal.example.com")
	equal(t, "the token endpoint", bed.Agent.Get("/.well-known/openid-configuration").Field("token_endpoint"), bed.Issuer+"/oauth/token")
	flow := bed.Ask(nil)
	if link := flow.Prompt().URL; !strings.HasPrefix(link, bed.Issuer+"/a/") {
		t.Errorf("the link is %s", link)
	}
	bed.Redeem(flow.Approve().Token(), testbed.RefundArgs).Want(200, "")
	root := bed.Anyone().On(&testbed.Node{URL: "https://" + bed.Nodes[0].Address})
	root.Get("/healthz").Want(200, "")
	root.Get("/readyz").Want(200, "")
}

func TestAReloadKeepsTheOldConfigOnAFaultAndTightensWhatIsOpen(t *testing.T) {
	each(t, "", func(t *testing.T, bed *testbed.Bed) {
		node := bed.Nodes[0]
		args, params := refund(1)
		small, large := bed.Ask(params), bed.Ask(testbed.Params{"authorization_details": testbed.Details("refund", otherArgs)})
		token := large.Approve().Token()
		for _, bad := range []string{"tools: {refund: {tier: nosuch}}", "issuer: http://localhost:1"} {
			bed.Configure(bad)
			equal(t, "took "+bad, node.Reload(), false)
			equal(t, "state", large.Status(), "issued")
		}
		bed.Configure(`{token_ttl: 90s, tools: {refund: {raise: [{when: "args.amount > 500", tier: verify}]}}}`)
		equal(t, "took the good file", node.Reload(), true)
		large.Await("cancelled")
		bed.Redeem(token, otherArgs).Want(409, "cancelled")
		grant := small.Approve().Poll().Want(200, "")
		equal(t, "expires_in", grant.Field("expires_in"), "90")
		bed.Redeem(grant.Field("access_token"), args).Want(200, "")
		bed.Ask(nil).Approve()
	})
}

// The tenants share a process, a listener, a Redis, a master key, and every id
// and secret in their configs. Only the issuer keeps them apart.
func TestNothingOfOneTenantWorksInAnother(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Prefix: "/a", Stopped: true})
		node := bed.Nodes[0]
		first, _ := os.ReadFile(bed.ConfigFile)
		byPath, byHost := strings.TrimSuffix(bed.Issuer, "/a")+"/b", strings.Replace(bed.Issuer, "localhost", "c.localhost", 1)
		for name, issuer := range map[string]string{"b": byPath, "c": byHost} {
			overlay := "issuer: " + issuer
			if store == testbed.SQLite {
				overlay += "\ndata_dir: data-" + name
			}
			node.Args = append(node.Args, "--config", bed.Write(name+".yaml", testbed.Overlay(t, string(first), overlay)))
		}
		node.Start()

		_, params := refund(1)
		pending, issued := bed.Ask(params), bed.Ask(nil)
		token, prompt := issued.Approve().Token(), pending.Prompt()
		bearer := bed.Agent.Form("/oauth/token", map[string][]string{"grant_type": {"client_credentials"}}).Want(200, "").Field("access_token")
		kid := bed.Anyone().Get("/.well-known/jwks.json").Field("keys.0.kid")
		_, port, _ := net.SplitHostPort(node.Address)
		for name, at := range map[string]func(testbed.Client) testbed.Client{
			"b": func(c testbed.Client) testbed.Client { return c.On(&testbed.Node{URL: byPath}) },
			"c": func(c testbed.Client) testbed.Client { return c.With("Host", "C.localhost:"+port) },
		} {
			at(bed.Agent).Get("/approvals/"+pending.ID).Want(404, "not_found")
			at(bed.Agent).Get("/approvals/"+issued.ID+"/receipt").Want(404, "not_found")
			at(bed.Agent).Poll(pending.AuthReqID).Want(400, "invalid_grant")
			at(bed.Anyone()).Decide(prompt, "approve").Want(404, "not_found")
			at(bed.Executor).Redeem(token, "refund", testbed.RefundArgs).Want(400, "invalid_token")
			equal(t, "a client token", at(bed.Anyone()).With("Authorization", "Bearer "+bearer).Get("/approvals?login_hint=u1").Status, 401)
			equal(t, "approvals", at(bed.Agent).Get("/approvals?login_hint=u1").Field("approvals"), "[]")
			equal(t, "shares a key", strings.Contains(at(bed.Anyone()).Get("/.well-known/jwks.json").Want(200, "").Body, kid), false)
			own := at(bed.Agent).Ask(params)
			events := bed.MustRun("audit", "export", "--config", name+".yaml")
			equal(t, "events", fmt.Sprint(strings.Contains(events, own.ID), strings.Contains(events, pending.ID)), "true false")
		}
		bed.Anyone().With("Host", "other.example.com").Get("/.well-known/jwks.json").Want(404, "not_found")
		bed.Anyone().On(&testbed.Node{URL: "http://" + node.Address}).Get("/readyz").Want(200, "")
		bed.Redeem(token, testbed.RefundArgs).Want(200, "")
	})
}

func TestTenantsThatClashAreRefused(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{TLS: true, Stopped: true})
	bed.Write("b.yaml", fmt.Sprintf("issuer: %s/\nlisten: %s\n", bed.Issuer, bed.Nodes[0].Address))
	result := bed.Run("check", "--config", "argseal.yaml", "--config", "b.yaml")
	for _, want := range []string{"issuer: is also", "data_dir: is also", "tls: differs"} {
		if result.Exit != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("no %q: %v", want, result)
		}
	}
}
