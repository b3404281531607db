package store_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/argseal/argseal/internal/masterkey"
	"github.com/argseal/argseal/internal/testbed"
)

func readRoot(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testbed.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheComposeConfigHasNoFaultsWithJustWhatComposeGivesIt(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	if err := yaml.Unmarshal([]byte(readRoot(t, "docker-compose.yml")), &compose); err != nil {
		t.Fatal(err)
	}
	samples := map[string]string{
		"ARGSEAL_HOST": "approve.example.com", "ARGSEAL_MASTER_KEY": masterkey.Generate(), "REDIS_PASSWORD": "sample",
		"AGENT_SECRET": testbed.AgentSecret, "PAYMENTS_SECRET": testbed.ExecutorSecret,
	}
	check := exec.Command(testbed.Binary(t), "check", "--config", filepath.Join(testbed.Root(t), "docker", "argseal.yaml"))
	for name, value := range compose.Services["node2"].Environment {
		if name != "ARGSEAL_HOST" && !strings.HasPrefix(value, "${"+name+":?") {
			t.Errorf("%s is %q; a secret must be required from outside", name, value)
		}
		check.Env = append(check.Env, name+"="+samples[name])
	}
	if result := testbed.Exec(t, check); result.Exit != 0 {
		t.Error(result)
	}
}

func TestTheImageIsGivenEveryPackageThatItBuilds(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}", "./cmd/argseal")
	list.Dir = testbed.Root(t)
	result, rules := testbed.Exec(t, list), strings.Fields(readRoot(t, ".dockerignore"))
	folders := regexp.MustCompile(`(?m)^[^/]+/[^/]+/argseal/([^/\n]+)`).FindAllStringSubmatch(result.Stdout, -1)
	if len(folders) == 0 {
		t.Fatal(result)
	}
	for _, folder := range folders {
		if !slices.Contains(rules, "!"+folder[1]) {
			t.Fatalf(".dockerignore leaves out %s", folder[1])
		}
	}
}
