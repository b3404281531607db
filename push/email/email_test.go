package email

import (
	"crypto/tls"
	"crypto/x509"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/faulttest"
	"github.com/argseal/argseal/push/pushtest"
)

func start(t *testing.T, options standin.SMTPOptions) (*standin.SMTP, *channel, *push.Message) {
	relay := standin.NewSMTP(t, options)
	config := Config{
		Host: "127.0.0.1", Port: relay.Port, Security: None, Username: standin.SMTPUser, Password: standin.SMTPPassword,
		From: "Approvals <approvals@example.com>",
	}
	return relay, New(config).(*channel), pushtest.Prompt("user@example.com")
}

func certificate(t *testing.T) (*tls.Config, *x509.CertPool) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	roots := testbed.WriteCertificate(t, certFile, keyFile)
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, roots
}

func TestMailHasTextAndHTMLInWhichArgumentsStayText(t *testing.T) {
	relay, channel, m := start(t, standin.SMTPOptions{})
	m.Card.Title, m.Words.Subject = `Pay <a href="https://pay.example.net">here</a>`, "Línea <b>\r\nBcc: other@example.com"
	ref := pushtest.Send(t, channel, m)
	got := relay.Messages()[0]
	if got.To != m.To || !got.SignedIn || got.Header.Get("Bcc") != "" || got.Header.Get("Message-Id") != ref || ref != "<msg_sample_0@example.com>" ||
		!strings.HasPrefix(got.Subject, "Línea <b>") || got.Header.Get("Auto-Submitted") == "" {
		t.Errorf("got %+v", got)
	}
	for _, body := range []string{got.Text, got.HTML} {
		if !strings.Contains(body, m.URL) || !strings.Contains(body, m.Words.Body) || strings.Count(body, "://") != 1 {
			t.Errorf("body = %s", body)
		}
	}
	if strings.Count(got.HTML, "<a ") != 1 || strings.Contains(got.HTML, "<b>") {
		t.Errorf("HTML = %s", got.HTML)
	}
}

func TestEncryption(t *testing.T) {
	offered, roots := certificate(t)
	for _, security := range []Security{StartTLS, TLS} {
		relay, channel, m := start(t, standin.SMTPOptions{TLS: offered, Implicit: security == TLS})
		channel.config.Security = security
		if f := pushtest.Fail(t.Context(), t, channel, m, push.Misconfigured); !strings.Contains(f.Reason, "not trusted") {
			t.Errorf("%s: got %+v", security, f)
		}
		channel.tls.RootCAs = roots
		if pushtest.Send(t, channel, m); !relay.Messages()[0].Encrypted || !relay.Messages()[0].SignedIn {
			t.Errorf("%s: got %+v", security, relay.Messages())
		}
	}
}

func TestFaultsOfTheConfigSendNothingAndLeaveNoSocket(t *testing.T) {
	for name, change := range map[string]func(*Config){
		"no STARTTLS":    func(c *Config) { c.Security = StartTLS },
		"no TLS":         func(c *Config) { c.Security = TLS },
		"wrong password": func(c *Config) { c.Password = "wrong" },
		"wrong sender":   func(c *Config) { c.From = "approvals@example.net" },
	} {
		t.Run(name, func(t *testing.T) {
			relay, channel, m := start(t, standin.SMTPOptions{})
			change(&channel.config)
			if pushtest.Fail(t.Context(), t, channel, m, push.Misconfigured); relay.Tries() != 0 {
				t.Error("the message was sent")
			}
			testbed.Eventually(t, "the socket to close", func() bool { return relay.Open.Load() == 0 })
		})
	}
}

func TestFailures(t *testing.T) {
	faulttest.Check(t, append(faulttest.Network(), []faulttest.Case{
		{Fault: standin.Fault{Status: 451, Body: "4.3.0"}, Says: "451"},
		{Fault: standin.Fault{Status: 550, Body: "5.1.1"}, Cause: push.DeadAddress, Says: "550"},
		{Fault: standin.Fault{Status: 550, Body: "5.7.1"}, Cause: push.Refused, Says: "550"},
	}...), func(t *testing.T) (faulttest.Vendor, push.Channel, *push.Message) {
		return start(t, standin.SMTPOptions{})
	})
}

func TestOversizeIsPermanent(t *testing.T) {
	_, channel, m := start(t, standin.SMTPOptions{MaxBytes: 100})
	if f := pushtest.Fail(t.Context(), t, channel, m, push.Refused); !strings.Contains(f.Reason, "552") {
		t.Errorf("got %+v", f)
	}
}

func TestErrorAfterAcceptanceIsNoFailure(t *testing.T) {
	relay, channel, m := start(t, standin.SMTPOptions{})
	relay.DropAfterData.Store(true)
	if pushtest.Send(t, channel, m); len(relay.Messages()) != 1 {
		t.Errorf("got %d messages", len(relay.Messages()))
	}
}

func TestAnInternationalDomainIsSentToInPunycode(t *testing.T) {
	relay, channel, m := start(t, standin.SMTPOptions{})
	m.To = "a@Bücher.example"
	if pushtest.Send(t, channel, m); relay.Messages()[0].To != "a@xn--bcher-kva.example" {
		t.Errorf("got %+v", relay.Messages())
	}
}

func TestXOAUTH2(t *testing.T) {
	login := standin.NewTeams(t)
	for token, c := range map[string]struct {
		secret, refresh config.Secret
		works           bool
	}{
		"for-https://outlook.office365.com/.default": {standin.TeamsSecret, "", true},
		"for-sample-refresh-token":                   {standin.TeamsSecret, "sample-refresh-token", true},
		"for another mailbox":                        {standin.TeamsSecret, "", false},
		"never given":                                {"wrong", "", false},
	} {
		relay, plain, m := start(t, standin.SMTPOptions{Token: token})
		pushtest.Fail(t.Context(), t, plain, m, push.Misconfigured)
		settings := plain.config
		settings.Password, settings.OAuth = "", &OAuth{
			TokenURL: login.URL + "/" + standin.TeamsTenant + "/oauth2/v2.0/token", ClientID: standin.TeamsApp, ClientSecret: c.secret, RefreshToken: c.refresh,
		}
		if !c.works {
			pushtest.Fail(t.Context(), t, New(settings), m, push.Misconfigured)
		} else if pushtest.Send(t, New(settings), m); !relay.Messages()[0].SignedIn {
			t.Errorf("%s: got %+v", token, relay.Messages())
		}
	}
}
