package sqlite

import (
	"testing"

	"github.com/argseal/argseal/internal/store/storetest"
)

func TestLogConformance(t *testing.T) { storetest.RunLog(t, inTempDir) }
