package clientauth

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed/keys"
)

func forwardedSpellings() (der []byte, spellings map[string]string) {
	certificate := keys.Certificate("agent", nil)
	bare, pem := base64.StdEncoding.EncodeToString(certificate.Leaf.Raw), keys.PEM(certificate)
	other := keys.Certificate("authority", nil)
	return certificate.Leaf.Raw, map[string]string{
		"RFC 9440":              ":" + bare + ":",
		"escaped PEM":           url.PathEscape(pem),
		"escaped PEM chain":     url.PathEscape(pem + keys.PEM(other)),
		"PEM on one line":       strings.ReplaceAll(pem, "\n", " "),
		"base64":                bare,
		"escaped base64, chain": url.QueryEscape(bare + "," + base64.StdEncoding.EncodeToString(other.Leaf.Raw)),
	}
}

func TestAForwardedCertificateReadsTheSameFromEveryProxy(t *testing.T) {
	der, spellings := forwardedSpellings()
	for name, value := range spellings {
		if chain := parseForwarded(value); len(chain) == 0 || !bytes.Equal(chain[0].Raw, der) {
			t.Errorf("%s gives %d certificates, or the wrong one first", name, len(chain))
		}
	}
	for _, value := range []string{"", "(null)", "AAAA," + spellings["base64"]} {
		if parseForwarded(value) != nil {
			t.Errorf("read a certificate from %.20q", value)
		}
	}
}

func FuzzParseForwarded(f *testing.F) {
	_, spellings := forwardedSpellings()
	for _, value := range spellings {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if chain := parseForwarded(value); len(chain) > 8 || len(chain) > 0 && len(chain[0].Raw) >= len(value) {
			t.Errorf("read %d certificates from %d bytes", len(chain), len(value))
		}
	})
}

func TestADPoPProofIsForOneRequestAndKey(t *testing.T) {
	const target = "https://example.com/token"
	key := keys.EC()
	claims := keys.Claims{"jti": "1", "iat": keys.In(0), "htm": "POST", "htu": target}
	for _, htu := range []string{target, "HTTPS://Example.COM:443/token?a=b#c"} {
		if p, err := parseProof(key.Proof("POST", htu, "", nil), "POST", target, ""); err != nil || p.key != key.Thumbprint() {
			t.Errorf("htu %s: %v", htu, err)
		}
	}
	own, other := key.SignAs("dpop+jwt", true, claims), keys.EC().SignAs("dpop+jwt", true, claims)
	for name, text := range map[string]string{
		"another typ":      key.SignAs("JWT", true, claims),
		"no jwk":           key.SignAs("dpop+jwt", false, claims),
		"another's jwk":    other[:strings.Index(other, ".")] + own[strings.Index(own, "."):],
		"no jti":           key.Proof("POST", target, "", keys.Claims{"jti": nil}),
		"no iat":           key.Proof("POST", target, "", keys.Claims{"iat": nil}),
		"plain http":       key.Proof("POST", "http://example.com/token", "", nil),
		"another port":     key.Proof("POST", "https://example.com:8443/token", "", nil),
		"another path":     key.Proof("POST", "https://example.com/Token", "", nil),
		"a lower-case htm": key.Proof("post", target, "", nil),
	} {
		if _, err := parseProof(text, "POST", target, ""); err == nil {
			t.Errorf("accepted a proof with %s", name)
		}
	}
	if _, err := parseProof(key.Proof("", "", "", nil), "", "", ""); err == nil {
		t.Error("accepted a proof for no request")
	}
}

func FuzzParseProof(f *testing.F) {
	const target = "https://example.com/token"
	f.Add(keys.EC().Proof("POST", target, "token", nil), target)
	f.Fuzz(func(t *testing.T, text, asked string) {
		if _, err := parseProof(text, "POST", asked, "token"); err == nil && !strings.Contains(strings.ToLower(asked), "example.com") {
			t.Errorf("the proof passes for %q", asked)
		}
	})
}
