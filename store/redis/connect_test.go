package redis

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/redistest"
)

// startTLSCluster starts a Cluster of one, which announces 127.0.0.1 and has a
// certificate for the given names.
func startTLSCluster(t *testing.T, names x509.Certificate) (port int, trust *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	names.NotAfter = time.Now().Add(time.Hour)
	certificate, err := x509.CreateCertificate(rand.Reader, &names, &names, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	file := filepath.Join(t.TempDir(), "server.pem")
	must(t, os.WriteFile(file, text, 0o600))
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(text)

	port = testbed.FreePort(t)
	server := redistest.Start(t, fmt.Sprintf("tls-port %d\ntls-cert-file %q\ntls-key-file %[2]q\ntls-ca-cert-file %[2]q\ntls-auth-clients no", port, file),
		"cluster-enabled yes\ntls-cluster yes\ncluster-announce-ip 127.0.0.1", fmt.Sprint("cluster-port ", testbed.FreePort(t)))
	server.Do("CLUSTER ADDSLOTSRANGE 0 16383")
	testbed.Eventually(t, "the Cluster", func() bool {
		return info("\n"+server.Client.ClusterInfo(t.Context()).Val()).get("cluster_state") == "ok"
	})
	return port, trust
}

func TestAClusterOnTLSThatAnnouncesIPAddresses(t *testing.T) {
	t.Parallel()
	port, trust := startTLSCluster(t, x509.Certificate{DNSNames: []string{"localhost"}})
	d := open(t, Options{URL: fmt.Sprint("rediss://localhost:", port), TLS: trust})
	must(t, add(t, d, "a"))
	wantNote(t, d, "a")

	_, err := tlsDialer(trust, "other.example.com")(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	wantError(t, err, "certificate")

	port, trust = startTLSCluster(t, x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	conn, err := tlsDialer(trust, "other.example.com")(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	must(t, err)
	must(t, conn.Close())
}
