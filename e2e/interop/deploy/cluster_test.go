//go:build interop && linux

package deploy_test

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
)

const adminToken = "sample-cluster-token"

// cluster is a real etcd and kube-apiserver on loopback. It has no node, so the
// test plays the kubelet.
type cluster struct {
	t        *testing.T
	dir, url string
	http     *http.Client
}

func background(t *testing.T, cmd *exec.Cmd) (log func() string) {
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = output, output
	must(t, cmd.Start())
	log = func() string {
		text, _ := os.ReadFile(output.Name())
		return string(text)
	}
	t.Cleanup(func() {
		_, _ = cmd.Wait(), output.Close()
		if text := log(); t.Failed() {
			t.Logf("%s wrote:\n%s", cmd.Path, text[max(0, len(text)-2000):])
		}
	})
	return log
}

func startCluster(t *testing.T) *cluster {
	dir, port := t.TempDir(), fmt.Sprint(testbed.FreePort(t))
	roots := testbed.WriteCertificate(t, filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	c := &cluster{t, dir, "https://localhost:" + port, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}
	must(t, os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(adminToken+",admin,1,system:masters\n"), 0o600))
	start := func(program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		background(t, cmd)
	}
	etcd, peers := fmt.Sprint("http://127.0.0.1:", testbed.FreePort(t)), fmt.Sprint("http://127.0.0.1:", testbed.FreePort(t))
	start("etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls="+peers,
		"--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	start("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--tls-cert-file=cert.pem", "--tls-private-key-file=key.pem", "--token-auth-file=tokens.csv", "--cert-dir=.",
		"--service-account-issuer="+c.url, "--service-account-key-file=cert.pem", "--service-account-signing-key-file=key.pem",
		"--service-cluster-ip-range=192.0.2.0/24", "--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount")
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(250 * time.Millisecond) {
		if status, text := c.send("GET", "/readyz", ""); status == http.StatusOK {
			return c
		} else if time.Now().After(deadline) {
			t.Fatalf("the API server did not start: %s", text)
		}
	}
}

func (c *cluster) send(method, path, body string) (status int, text string) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (c *cluster) must(method, path, body string) string {
	c.t.Helper()
	status, text := c.send(method, path, body)
	if status/100 != 2 {
		c.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	return text
}

func (c *cluster) helm(args ...string) testbed.Result {
	cmd := exec.CommandContext(c.t.Context(), "helm", args...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.dir, "HELM_KUBEAPISERVER=" + c.url, "HELM_KUBETOKEN=" + adminToken, "HELM_KUBECAFILE=cert.pem"}
	return testbed.Exec(c.t, cmd)
}

// mount lays a pod's projected volume into a container as the kubelet does: it
// writes a new folder, and swaps the link that every file is reached through.
func (c *cluster) mount(namespace, pod string, into container) {
	files := map[string][]byte{}
	var config struct{ Data map[string]string }
	var secret struct{ Data map[string][]byte }
	sources, api := testbed.Field(pod, "spec.volumes.0.projected.sources"), "/api/v1/namespaces/"+namespace
	must(c.t, json.Unmarshal([]byte(c.must("GET", api+"/configmaps/"+testbed.Field(sources, "0.configMap.name"), "")), &config))
	must(c.t, json.Unmarshal([]byte(c.must("GET", api+"/secrets/"+testbed.Field(sources, "1.secret.name"), "")), &secret))
	maps.Copy(files, secret.Data)
	for name, text := range config.Data {
		// A pod has a network of its own. Here the server must stay on loopback.
		files[name] = []byte(strings.ReplaceAll(text, "0.0.0.0:", "127.0.0.1:"))
	}

	dir := filepath.Join(into.root, testbed.Field(pod, "spec.containers.0.volumeMounts.0.mountPath"))
	folder := fmt.Sprint("..", time.Now().UnixNano())
	must(c.t, os.Mkdir(filepath.Join(dir, folder), 0o755))
	for name, data := range files {
		must(c.t, os.WriteFile(filepath.Join(dir, folder, name), data, 0o444))
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !errors.Is(err, fs.ErrExist) {
			must(c.t, err)
		}
	}
	must(c.t, os.Symlink(folder, filepath.Join(dir, "..data_tmp")))
	must(c.t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
}
