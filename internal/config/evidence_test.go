package config_test

import (
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/config"
)

func TestAuditKeysAreChecked(t *testing.T) {
	const secret = "whsec_c2FtcGxlLXdlYmhvb2stc2VjcmV0LTAxMjM0NTY3ODk="
	for keys, cause := range map[string]string{
		"retention: 1h":                     "still open",
		"archive_after: 5m":                 "without archive_dir",
		"archive_dir: a, archive_after: 0s": "audit.archive_after",
		"feed: {url: 'http://example.com', secret: '" + secret + "'}":                           "only on loopback",
		"feed: {url: 'https://example.com'}":                                                    "audit.feed.secret",
		"feed: {url: 'https://example.com', secret: '" + secret + "', authorization: \"a\\n\"}": "line break",
	} {
		_, err := config.Parse("argseal.yaml", []byte("issuer: https://example.com\naudit: {"+keys+"}"))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", keys, err, cause)
		}
	}
}
