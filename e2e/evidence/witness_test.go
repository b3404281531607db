//go:build interop

package evidence

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/argseal/argseal/internal/testbed"
)

// witnessProgram is one of litewitness's programs, working in a folder.
func witnessProgram(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	if os.Getenv("ARGSEAL_WITNESS") == "" {
		t.Fatal("run this with `scripts/interop witness`, which installs litewitness")
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("ARGSEAL_WITNESS"), name), args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	return cmd
}

// serveNewKey plays the ssh-agent from which litewitness takes its key, and returns the key's fingerprint.
func serveNewKey(t *testing.T, socket string) string {
	public, private, _ := ed25519.GenerateKey(nil)
	keys := agent.NewKeyring()
	if err := keys.Add(agent.AddedKey{PrivateKey: private}); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = agent.ServeAgent(keys, conn)
		}
	}()
	key, _ := ssh.NewPublicKey(public)
	return ssh.FingerprintSHA256(key)
}

func startWitness(t *testing.T, dir string) (url, key string) {
	address := fmt.Sprint("127.0.0.1:", testbed.FreePort(t))
	cmd := witnessProgram(t, dir, "litewitness", "-name", "witness.example", "-listen", address, "-key", serveNewKey(t, filepath.Join(dir, "litewitness.sock")))
	log, err := os.Create(filepath.Join(dir, "log"))
	if err == nil {
		cmd.Stderr = log
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	testbed.Eventually(t, "the witness's key", func() bool {
		text, _ := os.ReadFile(log.Name())
		key = regexp.MustCompile(`witness\.example\+[\w+/]+`).FindString(string(text))
		return strings.Contains(string(text), "listening")
	})
	return "http://" + address, key
}

func TestARealWitnessCosignsTheLogAndRefusesAFork(t *testing.T) {
	dir := t.TempDir()
	url, key := startWitness(t, dir)
	bed := testbed.Start(t, testbed.Options{Config: fmt.Sprintf("audit: {witness_every: 1s, witnesses: [{url: %q, key: %q}]}", url, key)})
	logged := func(text string) {
		testbed.Eventually(t, text, func() bool { return strings.Contains(bed.Nodes[0].Log(), text) })
	}
	first := redeemed(bed, `{"amount":1}`)
	logged("give its operator the key")
	fails(t, verify(bed, receiptOf(bed.Agent, first.ID).Body, "--witness", key), "0 of the witnesses")

	own := strings.Fields(bed.MustRun("audit", "witnesses"))
	for _, args := range [][]string{{"add-log", "-origin", own[1]}, {"add-key", "-origin", own[1], "-key", own[3]}} {
		if result := testbed.Exec(t, witnessProgram(t, dir, "witnessctl", args...)); result.Exit != 0 {
			t.Fatal(result)
		}
	}
	witnessed := func(flow *testbed.Flow) {
		var proof string
		testbed.Eventually(t, "a cosignature", func() bool {
			proof = receiptOf(bed.Agent, flow.ID).Want(http.StatusOK, "").Body
			return strings.Contains(proof, `"witnessed"`)
		})
		holds(t, verify(bed, proof, "--witness", key).String(), "exit 0", "Witnesses prove that this was on record by", "witness.example cosigned the log")
		holds(t, verify(bed, proof).String(), "exit 0", "which were not checked")
	}
	witnessed(first)
	bed.MustRun("backup", "earlier.backup")
	witnessed(redeemed(bed, `{"amount":2}`))
	holds(t, bed.MustRun("audit", "witnesses"), "witness.example cosigned")

	// The operator goes back to before the second refund, and carries on from there.
	bed.Nodes[0].Stop()
	if err := os.RemoveAll(filepath.Join(bed.Dir, "data")); err != nil {
		t.Fatal(err)
	}
	bed.MustRun("restore", "earlier.backup")
	bed.Nodes[0].Start()
	redeemed(bed, `{"amount":3}`)
	last := redeemed(bed, `{"amount":4}`)
	logged("does not continue the one that the witness saw")
	fails(t, verify(bed, receiptOf(bed.Agent, last.ID).Body, "--witness", key), "0 of the witnesses")
	witnessed(first)
}
