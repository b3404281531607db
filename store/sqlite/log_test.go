package sqlite

import (
	"testing"

	"github.com/argseal/argseal/store/storetest"
)

func TestLogConformance(t *testing.T) { storetest.RunLog(t, inTempDir) }
