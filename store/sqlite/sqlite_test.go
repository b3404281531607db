package sqlite

import (
	"testing"
	"time"

	"github.com/argseal/argseal/store"
	"github.com/argseal/argseal/store/storetest"
)

func inTempDir(t *testing.T, clock func() time.Time) func() (store.Store, error) {
	dir := t.TempDir()
	return func() (store.Store, error) { return Open(dir, Options{Issuer: "https://example.com", Clock: clock}) }
}

func TestConformance(t *testing.T) { storetest.Run(t, inTempDir) }
