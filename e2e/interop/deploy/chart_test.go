//go:build interop && linux

package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/pgtest"
	"github.com/argseal/argseal/internal/testbed/redistest"
)

// The first entry of tools must win, though Helm would sort "*" before it.
const config = `issuer: %s
clients:
  - {id: agent, secret: "${file:agent_secret}", scopes: ["payments:write"], tools: ["*"]}
  - {id: payments, secret: ` + testbed.ExecutorSecret + `, redeems: [refund]}
users: [{id: u1, email: user@example.com}]
channels:
  webhook: {url: %q, secret: ` + testbed.HookSecret + `}
tools:
  "ref*": {tier: tap}
  "*": {tier: none}
`

func TestTheChartInstallsAndWhatItRendersServes(t *testing.T) {
	shared := startCluster(t)
	for store, url := range map[string]func(*testing.T) string{
		"embedded": func(*testing.T) string { return "" },
		"redis":    func(t *testing.T) string { return redistest.Start(t).URL },
		"postgres": func(t *testing.T) string { return pgtest.Start(t).URL },
	} {
		t.Run(store, func(t *testing.T) {
			c := *shared
			c.t = t
			c.installAndServe(store, url(t))
		})
	}
	must(t, os.WriteFile(filepath.Join(shared.dir, "own.yaml"), []byte("issuer: https://example.com\ndata_dir: data\n"), 0o600))
	for values, cause := range map[string]string{
		"--set image=a:1":                            "config is missing",
		"--set config=a":                             "image is missing",
		"--set image=a:1,config=a,replicas=2":        "serves one replica",
		"--set image=a:1,config=a,replicaCount=2":    "replicaCount",
		"--set image=a:1 --set-file config=own.yaml": "data_dir: which the chart decides",
	} {
		holds(t, shared.helm(append([]string{"install", "argseal", released(t, "chart.tgz")}, strings.Fields(values)...)...).Stderr, cause)
	}
}

func (c *cluster) installAndServe(store, storeURL string) {
	// The bed lends its address, its webhook and its clients. Its own server stays stopped.
	t, bed, api := c.t, testbed.Start(c.t, testbed.Options{Stopped: true}), "/api/v1/namespaces/"+store
	c.must("POST", "/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`, store))
	secret := fmt.Sprintf(`{"metadata":{"name":"argseal"},"stringData":{"master_key":%q,"store_url":%q,"agent_secret":%q}}`, masterkey.Generate(), storeURL, testbed.AgentSecret)
	c.must("POST", api+"/secrets", secret)

	_, port, _ := strings.Cut(bed.Nodes[0].Address, ":")
	values := fmt.Sprintf("image=registry.example.com/argseal:%s,store=%s,port=%s", version, store, port)
	if store != "embedded" {
		values += fmt.Sprint(",replicas=2,ingress.host=auth.example.com,metricsPort=", testbed.FreePort(t))
	}
	file := bed.Write("chart.yaml", fmt.Sprintf(config, bed.Issuer, bed.Hook.URL))
	installed := c.helm("upgrade", "--install", "argseal", released(t, "chart.tgz"), "--namespace", store, "--set-file", "config="+file, "--set", values)
	if installed.Exit != 0 || installed.Stderr != "" {
		t.Fatal(installed)
	}
	if store == "embedded" {
		c.must("GET", api+"/persistentvolumeclaims/argseal", "")
	} else {
		c.must("GET", "/apis/policy/v1/namespaces/"+store+"/poddisruptionbudgets/argseal", "")
		c.must("GET", "/apis/networking.k8s.io/v1/namespaces/"+store+"/ingresses/argseal", "")
	}
	// The namespace admits only a pod that meets the restricted standard.
	template := testbed.Field(c.must("GET", "/apis/apps/v1/namespaces/"+store+"/deployments/argseal", ""), "spec.template")
	pod := c.must("POST", api+"/pods", `{"metadata":{"name":"argseal"},"spec":`+testbed.Field(template, "spec")+`}`)

	image := unpack(t)
	c.mount(store, pod, image)
	server := image.command(t)
	log := background(t, server)
	for _, probe := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		testbed.Eventually(t, "the "+probe, func() bool {
			return bed.Anyone().Get(testbed.Field(pod, "spec.containers.0."+probe+".httpGet.path")).Status == http.StatusOK
		})
	}
	flow := bed.Agent.Gate("refund", testbed.RefundArgs).Approve()
	bed.Redeem(flow.Token(), testbed.RefundArgs).Want(200, "")

	const rotated = "sample-rotated-secret-0123456789abcdef"
	c.must("PUT", api+"/secrets/argseal", strings.Replace(secret, testbed.AgentSecret, rotated, 1))
	c.mount(store, pod, image)
	testbed.Eventually(t, "the reload", func() bool { return strings.Contains(log(), `"reloaded"`) })
	bed.Agent.Get("/approvals/"+flow.ID).Want(401, "invalid_client")
	bed.Client("agent", rotated).Get("/approvals/"+flow.ID).Want(200, "")

	must(t, server.Process.Signal(syscall.SIGTERM))
	must(t, server.Wait())
}
