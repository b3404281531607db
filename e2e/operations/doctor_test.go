package operations_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/testbed"
)

// doctor runs the command, and wants an exit status and a line to match each pattern.
func doctor(t *testing.T, bed *testbed.Bed, exit int, patterns ...string) {
	t.Helper()
	result := bed.Run("doctor")
	if result.Exit != exit {
		t.Errorf("want exit %d, got %v", exit, result)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(result.Stdout) {
			t.Errorf("want %s, got %v", pattern, result)
		}
	}
}

func TestDoctorFindsEachFault(t *testing.T) {
	testbed.EachStore(t, func(t *testing.T, store testbed.Store) {
		bed := testbed.Start(t, testbed.Options{Store: store, Prefix: "/auth"})
		doctor(t, bed, 0, "ok +store", "ok +master key", "ok +clock: .*Date", "ok +issuer", "ok +channel webhook")
		if sent := bed.Hook.Messages("channel.test"); len(sent) > 0 {
			t.Errorf("doctor sent %v", sent)
		}
		bed.MustRun("channels", "pause", "webhook")
		doctor(t, bed, 1, "FAULT +channels: every one is paused", "warning +channel webhook: .*channels resume webhook")
		bed.MustRun("channels", "resume", "webhook")

		bed.Configure("master_key: " + masterkey.Generate())
		doctor(t, bed, 1, "FAULT +master key: .*store's key", "unchecked +channels", "unchecked +issuer")
		bed.Configure("")
		bed.Nodes[0].Stop()
		doctor(t, bed, 1, "ok +store", "FAULT +issuer: .*argseal serve")
		if store == testbed.Redis {
			doctor(t, bed, 1, "ok +clock: .*the store")
			bed.Redis.Kill()
			doctor(t, bed, 1, "FAULT +store", "unchecked +master key")
		}
	})
}

func TestDoctorTellsAnotherStoreFromItsOwn(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, testbed.Options{})
	bed.Configure("data_dir: other")
	doctor(t, bed, 1, "FAULT +store: there is none")
	if _, err := os.Stat(filepath.Join(bed.Dir, "other")); err == nil {
		t.Error("doctor made a store")
	}
	bed.MustRun("keys", "list")
	doctor(t, bed, 1, "ok +store", "FAULT +issuer: .*other keys")
}

func TestDoctorSeesAWrongServerAndItsClock(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		_, _ = io.WriteString(w, `{"issuer":"https://other.example.com"}`)
	}))
	defer other.Close()
	bed := testbed.Start(t, testbed.Options{Config: fmt.Sprintf("issuer: %s", other.URL), Stopped: true})
	doctor(t, bed, 1, "FAULT +clock: .*behind the issuer", "FAULT +issuer: .*calls itself .https://other.example.com")
}

func TestDoctorTrustsNoCertificateThatAClientWouldNot(t *testing.T) {
	t.Parallel()
	doctor(t, testbed.Start(t, testbed.Options{TLS: true}), 1, "ok +certificate: tls.cert_file", "FAULT +issuer: .*whole chain")
}
