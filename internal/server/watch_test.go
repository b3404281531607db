package server

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAChangeCountsOnceItHasSettled(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := NewFiles([]string{filepath.Join(dir, "a.yaml")})
	load := func(faulty bool) {
		t.Helper()
		if _, err := files.Load(); (err != nil) != faulty {
			t.Fatalf("the load gave %v", err)
		}
	}
	want := func(after string, looks ...bool) {
		t.Helper()
		for i, want := range looks {
			if files.Changed() != want {
				t.Fatalf("look %d after %s is not %v", i+1, after, want)
			}
		}
	}
	const plain = "issuer: http://localhost\ndata_dir: data\nmaster_key_file: key\n"
	const watched = plain + "reload: watch\n"

	write("a.yaml", plain)
	load(false)
	write("a.yaml", watched)
	want("a change with no watch", false, false)
	load(false)
	write("key", "")
	want("the key was made", false, false)

	write("a.yaml", "issuer: [")
	want("half a write", false)
	write("a.yaml", "issuer: [[")
	want("the whole write", false, true)
	load(true)
	want("a refused load", false, false)

	write("a.yaml", watched+"clients: [{id: agent, secret: '${file:secret}'}]")
	want("a file that was not YAML is mended", false, true)
	load(true)
	write("secret", "sample-secret-0123456789abcdef0123")
	want("a missing secret came", false, true)
	load(false)

	write("a.yaml", plain)
	load(false)
	write("secret", "")
	want("the watch was taken out", false, false)
}
