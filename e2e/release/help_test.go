package release

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
)

// help is what `--help` prints for one command.
type help string

// section returns the indented lines under a heading.
func (h help) section(heading string) (lines []string) {
	_, rest, _ := strings.Cut(string(h), "\n"+heading+":\n")
	for line := range strings.Lines(rest) {
		if line != "\n" && !strings.HasPrefix(line, " ") {
			break
		}
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	commandHeading = regexp.MustCompile(`(?m)^(\w+ Commands|To run a server|For [a-z ]+):$`)
	flagLine       = regexp.MustCompile(`^((?:-\w, )?--[\w-]+)( \S+)?`)
	// A default that help gives in words has a colon, and is not this.
	flagDefault = regexp.MustCompile(`\(default (.*)\)$`)
)

// flags returns each as "--name", then "VALUE" if it takes one, then any default.
func (h help) flags() (flags []string) {
	for _, line := range append(h.section("Flags"), h.section("Global Flags")...) {
		parts := flagLine.FindStringSubmatch(line)
		if parts == nil || parts[1] == "-h, --help" {
			continue
		}
		flag := parts[1]
		if parts[2] != "" {
			flag += " VALUE"
		}
		if preset := flagDefault.FindStringSubmatch(line); preset != nil && preset[1] != "[]" {
			flag += " = " + preset[1]
		}
		flags = append(flags, flag)
	}
	return flags
}

// allHelp finds every command as a user would, and files its help under its words.
func allHelp(t *testing.T) map[string]help {
	all := map[string]help{}
	var visit func(command string)
	visit = func(command string) {
		args := append(strings.Fields(command)[1:], "--help")
		all[command] = help(succeed(t, exec.CommandContext(t.Context(), testbed.Binary(t), args...)))
		for _, heading := range commandHeading.FindAllStringSubmatch(string(all[command]), -1) {
			for _, line := range all[command].section(heading[1]) {
				visit(command + " " + strings.Fields(line)[0])
			}
		}
	}
	visit("argseal")
	return all
}

func TestPromisedCommandsAndFlagsAreKept(t *testing.T) {
	t.Parallel()
	var lines []string
	for command, text := range allHelp(t) {
		lines = append(lines, command)
		for _, flag := range text.flags() {
			lines = append(lines, command+" "+flag)
		}
	}
	wantKept(t, "commands.txt", lines)
}

func TestEveryCommandHasAnExampleWithFlagsThatExist(t *testing.T) {
	t.Parallel()
	all := allHelp(t)
	use := regexp.MustCompile(`\bargseal( [^|<>)]*|$)`)
	for command, text := range all {
		examples := text.section("Examples")
		if !strings.Contains(strings.Join(examples, "\n"), command) {
			t.Errorf("the help of `%s` has no example of it", command)
		}
		for _, example := range examples {
			for _, found := range use.FindAllString(example, -1) {
				if flag := unknownFlag(all, strings.Fields(found)); flag != "" {
					t.Errorf("the example `%s` has the unknown flag %s", example, flag)
				}
			}
		}
	}
}

func unknownFlag(all map[string]help, words []string) string {
	command := words[0]
	for _, word := range words[1:] {
		name, _, _ := strings.Cut(word, "=")
		known := func(flag string) bool { return slices.Contains(strings.Fields(flag), name) }
		switch {
		case word == "--":
			return ""
		case all[command+" "+word] != "":
			command += " " + word
		case strings.HasPrefix(word, "--") && !slices.ContainsFunc(all[command].flags(), known):
			return word
		}
	}
	return ""
}
