package archive

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/argseal/argseal/store"
)

// sampleFile returns a file's bytes, and a function that opens others in its place.
//
// The segments hold only zeros, which read as empty rows wherever the table is
// taken to begin. So nothing but the file's own layout can give an edit away.
func sampleFile(t *testing.T) (whole []byte, open func([]byte) error) {
	log := Wrap(nil, t.TempDir())
	err := log.Write(t.Context(), func(add func(store.Segment)) error {
		for first, key := range []string{"a", "b", "c"} {
			add(store.Segment{
				First: int64(first), Count: 1, Tree: make([]byte, 400), Events: make([]byte, 400), Keys: []string{key},
			})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	names, err := log.list()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(log.dir, names[0].String())
	whole, err = os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return whole, func(data []byte) error {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return log.use(names[0], func(*file) error { return nil })
	}
}

func TestAFileWhoseFooterWasEditedIsRefused(t *testing.T) {
	whole, open := sampleFile(t)
	if err := open(whole); err != nil {
		t.Fatal(err)
	}
	for at := len(whole) - footerSize; at < len(whole); at++ {
		for bit := range 8 {
			edited := bytes.Clone(whole)
			edited[at] ^= 1 << bit
			if err := open(edited); !errors.Is(err, errDamaged) {
				t.Errorf("bit %d of byte %d of %d: got %v", bit, at, len(whole), err)
			}
		}
	}
}

func TestAFileOpensOnlyInAReleasedFormat(t *testing.T) {
	whole, open := sampleFile(t)
	for format, want := range map[byte]error{
		'#': errDamaged, '0': errDamaged, '1': nil, '2': nil, '3': nil, '4': store.ErrNewerFormat,
	} {
		whole[len(magicStem)] = format
		if err := open(whole); !errors.Is(err, want) {
			t.Errorf("format %c: got %v, want %v", format, err, want)
		}
	}
}
