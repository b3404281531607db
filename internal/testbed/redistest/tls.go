package redistest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// TLS is a server that also listens with TLS, and asks for a client certificate.
type TLS struct {
	*Server
	// SecureURL is the rediss:// URL. Server's own is for the test's commands.
	SecureURL string
	// CertFile is self-signed, and serves as the authority's, the server's and a client's.
	CertFile, KeyFile string
}

// StartTLS starts such a server, with further lines of its config file.
func StartTLS(tb testing.TB, settings ...string) *TLS {
	tb.Helper()
	dir := tb.TempDir()
	s := &TLS{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	if err := writeCertificate(s.CertFile, s.KeyFile); err != nil {
		tb.Fatal(err)
	}
	s.Server = start(tb, false, func(port string) []string {
		secure, cert := freePort(), strconv.Quote(s.CertFile)
		s.SecureURL = "rediss://" + net.JoinHostPort(host, secure)
		lines := append(durable(port), "tls-port "+secure, "tls-cert-file "+cert, "tls-ca-cert-file "+cert, "tls-key-file "+strconv.Quote(s.KeyFile))
		return append(lines, settings...)
	})
	return s
}

func writeCertificate(certFile, keyFile string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.ParseIP(host)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "redistest"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}
