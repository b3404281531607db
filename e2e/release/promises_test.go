package release

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/push/registry"
)

var update = flag.Bool("update", false, "add new promises to testdata/promises; none is ever removed")

// wantKept compares what the program has now with a listing. A change shows
// as one line gone and another new.
func wantKept(t *testing.T, listing string, current []string) {
	t.Helper()
	path := testdata(t, "promises", listing)
	listed := strings.FieldsFunc(read(t, path), func(r rune) bool { return r == '\n' })
	if gone := without(listed, current); len(gone) > 0 {
		t.Errorf("these promises of %s are gone or have changed; bring them back:\n%s", listing, strings.Join(gone, "\n"))
	}
	switch added := without(current, listed); {
	case len(added) == 0:
	case *update:
		all := slices.Compact(slices.Sorted(slices.Values(append(listed, added...))))
		write(t, strings.Join(all, "\n")+"\n", path)
	default:
		t.Errorf("%s lacks these; hide them, or promise them for good with `go test ./e2e/release -run Promise -update`:\n%s", listing, strings.Join(added, "\n"))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestPromisedConfigKeysAreKept(t *testing.T) {
	t.Parallel()
	var lines []string
	var walk func(path string, key *config.Key)
	walk = func(path string, key *config.Key) {
		lines = append(lines, strings.TrimSuffix(path+" "+string(key.Kind)+" = "+key.Default, " = "))
		for _, below := range key.Keys {
			walk(path+"."+below.Name, below)
		}
		if key.Item != nil {
			walk(path+"[]", key.Item)
		}
	}
	for _, key := range config.Keys(registry.Sections()).Keys {
		walk(key.Name, key)
	}
	wantKept(t, "config.txt", lines)
}
