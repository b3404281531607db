package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/argseal/argseal/internal/testbed"
)

var sabotaging = flag.Bool("sabotage", false, "put back each fault in testdata/sabotage.yaml, and want it found")

// sabotage is a fault that the server once had, as edits that put it back.
type sabotage struct {
	Name, Fault string
	// Breaks lists the rules by which the simulation may find it.
	Breaks []rule
	// Each edit puts Insert after the text After, which its file has once.
	Edits []struct{ File, After, Insert string }
}

func readSabotage(t *testing.T) (faults []sabotage) {
	must(t, yaml.Unmarshal(readFile(t, "testdata/sabotage.yaml"), &faults))
	return faults
}

// The run that looks for the faults is too long for CI, so this keeps them in step with the code.
func TestEverySabotageCompiles(t *testing.T) {
	faults := readSabotage(t)
	args := []string{"build", "-overlay", overlay(t, faults)}
	for _, s := range faults {
		for _, edit := range s.Edits {
			args = append(args, filepath.Join(testbed.Root(t), filepath.Dir(edit.File)))
		}
	}
	if built := testbed.Exec(t, exec.CommandContext(t.Context(), "go", args...)); built.Exit != 0 {
		t.Fatalf("bring testdata/sabotage.yaml up to date: %v", built)
	}
}

func TestSabotageIsFound(t *testing.T) {
	if !*sabotaging {
		t.Skip("it builds the server anew; run it with -sabotage")
	}
	faults := readSabotage(t)
	program := filepath.Join(t.TempDir(), "simulation")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", overlay(t, faults), "-o", program)
	if built := testbed.Exec(t, build); built.Exit != 0 {
		t.Fatal(built)
	}
	simulate := func(t *testing.T, fault string) testbed.Result {
		run := exec.CommandContext(t.Context(), program, "-test.run", "^TestSimulation$", "-shrinks", "60")
		run.Env = append(os.Environ(), "SABOTAGE="+fault)
		return testbed.Exec(t, run)
	}

	t.Run("no-fault", func(t *testing.T) {
		if result := simulate(t, ""); result.Exit != 0 {
			t.Errorf("the edits break something even when they are off: %v", result)
		}
	})
	for _, s := range faults {
		t.Run(s.Name, func(t *testing.T) {
			output := simulate(t, s.Name).String()
			t.Logf("%s\n%s", s.Fault, output)
			broke := func(r rule) bool { return strings.Contains(output, fmt.Sprintf("breaks the rule %q", r)) }
			if !slices.ContainsFunc(s.Breaks, broke) {
				t.Errorf("the fault was not found by any of %q", s.Breaks)
			}
		})
	}
}

// faultSwitch is added to each package that is edited, so that one build holds every fault.
const faultSwitch = `package %s

import "os"

func sabotaged(name string) bool { return os.Getenv("SABOTAGE") == name }
`

// overlay writes the edited files elsewhere, and returns the file that tells the compiler of them.
func overlay(t *testing.T, faults []sabotage) string {
	sources := map[string]string{}
	for _, s := range faults {
		for _, edit := range s.Edits {
			file := filepath.Join(testbed.Root(t), edit.File)
			if sources[file] == "" {
				sources[file] = string(readFile(t, file))
			}
			if strings.Count(sources[file], edit.After) != 1 {
				t.Fatalf("%s should have this exactly once; bring the fault %s up to date:\n%s", edit.File, s.Name, edit.After)
			}
			inserted := strings.ReplaceAll(edit.Insert, "SABOTAGED", fmt.Sprintf("sabotaged(%q)", s.Name))
			sources[file] = strings.Replace(sources[file], edit.After, edit.After+"\n"+inserted, 1)
			folder := filepath.Dir(file)
			sources[filepath.Join(folder, "sabotaged.go")] = fmt.Sprintf(faultSwitch, filepath.Base(folder))
		}
	}

	dir, replace := t.TempDir(), map[string]string{}
	for file, source := range sources {
		replace[file] = filepath.Join(dir, fmt.Sprintf("%d.go", len(replace)))
		must(t, os.WriteFile(replace[file], []byte(source), 0o600))
	}
	listing, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(t, err)
	file := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(file, listing, 0o600))
	return file
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
