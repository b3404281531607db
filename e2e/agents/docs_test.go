package agents

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsSnippetsAreThoseOfTestedExamples(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(inRepository(t, path))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	snippets := regexp.MustCompile("<!-- from (\\S+) --> ```\\w+ (.*?) ```").FindAllStringSubmatch(read("docs/agents.md"), -1)
	if len(snippets) < 5 {
		t.Fatalf("found only %d snippets", len(snippets))
	}
	for _, snippet := range snippets {
		if !strings.Contains(read(snippet[1]), snippet[2]) {
			t.Errorf("%s no longer has: %s", snippet[1], snippet[2])
		}
	}
}
