package redis

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/redistest"
	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/storetest"
)

// aclRules are the ones that docs/redis.md gives.
const aclRules = "~argseal:* &argseal:* +@all -@dangerous +info +config|get"

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(*testing.T) Options{
		"single": func(t *testing.T) Options { return Options{URL: redistest.Start(t).URL} },
		"sentinel": func(t *testing.T) Options {
			return Options{URL: redistest.StartWatched(t, 1).Sentinel.URL, SentinelMaster: redistest.SentinelMaster}
		},
		"cluster": func(t *testing.T) Options { return Options{URL: redistest.StartCluster(t)[1].URL} },
		"TLS and ACL": func(t *testing.T) Options {
			dir, port := t.TempDir(), testbed.FreePort(t)
			cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
			roots := testbed.WriteCertificate(t, cert, key)
			redistest.Start(t, fmt.Sprintf("tls-port %d\ntls-cert-file %q\ntls-key-file %q\ntls-auth-clients no", port, cert, key), "user argseal on >sample@password "+aclRules)
			return Options{URL: fmt.Sprintf("rediss://argseal:sample%%40password@localhost:%d/2", port), TLS: &tls.Config{RootCAs: roots}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			backend := func(t *testing.T, clock func() time.Time) func() (store.Store, error) {
				options := server
				options.Namespace, options.Clock = rand.Text(), clock
				return func() (store.Store, error) { return Open(t.Context(), options) }
			}
			storetest.Run(t, backend)
			storetest.RunLog(t, backend)
		})
	}
}
