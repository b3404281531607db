package autostart

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

const program, config = "/opt/R&D tools/argseal", "/home/o'neil/100% $HOME/argseal.yaml"

func TestSystemdReadsPathsAsTheyAre(t *testing.T) {
	own, other := For("linux", "", program, config), For("linux", "argseal", program, config)
	if start := `ExecStart="/opt/R&D tools/argseal" serve --config "/home/o'neil/100%% $$HOME/argseal.yaml"`; !strings.Contains(own.Text, "[Service]\n"+start+"\n") {
		t.Errorf("got %s", own.Text)
	}
	if want := `systemctl --user enable --now '/home/o'\''neil/100% $HOME/argseal-personal.service'`; own.Commands[0] != want {
		t.Errorf("got %q", own.Commands)
	}
	if !strings.Contains(other.Text, "\nUser=argseal\n") || !strings.HasPrefix(other.Commands[0], "sudo ") {
		t.Errorf("got %+v", other)
	}
}

func TestLaunchdReadsPathsAsTheyAre(t *testing.T) {
	var plist struct {
		Strings   []string `xml:"dict>string"`
		Arguments []string `xml:"dict>array>string"`
	}
	err := xml.Unmarshal([]byte(For("darwin", "argseal", program, config).Text), &plist)
	if err != nil || !slices.Equal(plist.Arguments, []string{program, "serve", "--config", config}) || !slices.Equal(plist.Strings, []string{name, "argseal"}) {
		t.Errorf("got %q, %v", plist, err)
	}
}
