package delivery_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed"
	"github.com/argseal/argseal/internal/testbed/standin"
)

// pair runs the command, and does on the phone what a line of its output asks.
func pair(t *testing.T, bed *testbed.Bed, channel string, secret *regexp.Regexp, onPhone func(secret string)) {
	t.Helper()
	if out, err := testbed.Converse(bed.Command("channels", "pair", channel, "--user", "u1"), secret, onPhone); err != nil || !strings.Contains(out, "█") {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestPhonesWorkOnSeveralNodes(t *testing.T) {
	bed, vendors := start(t, testbed.Options{Store: testbed.Redis, Nodes: 2}, "ntfy", "telegram")
	bed.Secret(standin.TelegramToken)
	var topic string
	pair(t, bed, "ntfy", regexp.MustCompile(`argseal-\w+`), func(found string) {
		topic = found
		vendors.Ntfy.On(topic)[0].Actions[0].Press(t)
	})
	bed.Secret(topic)
	pair(t, bed, "telegram", regexp.MustCompile(`start=\w+`), func(found string) {
		vendors.Telegram.Say(standin.TelegramAccount, standin.TelegramAccount, "/"+strings.Replace(found, "=", " ", 1))
	})
	approveIn := map[string]func(id string) (found bool){
		"ntfy": func(id string) bool {
			for _, m := range vendors.Ntfy.On(topic) {
				if next := cmp.Or(m.Button("Approve"), m.Button("Next")); strings.Contains(next.Body, id) {
					if next.Press(t); next.Label == "Approve" {
						return true
					}
				}
			}
			return false
		},
		"telegram": func(id string) bool {
			for _, m := range vendors.Telegram.Messages() {
				if strings.Contains(m.Button("Approve").Data, id) {
					vendors.Telegram.Press(standin.TelegramAccount, m.Button("Approve"))
					return true
				}
			}
			return false
		},
	}
	approve := func(channel string) *testbed.Flow {
		flow := bed.Agent.Gate("refund", fmt.Sprintf(`{"amount":1,"currency":"USD","order":"A%d"}`, len(vendors.Ntfy.Messages())))
		testbed.Eventually(t, "the prompt in "+channel, func() bool { return approveIn[channel](flow.ID) })
		flow.Await("approved")
		return flow
	}
	for _, channel := range []string{"ntfy", "telegram"} {
		approve(channel).Token()
	}
	if conflicts := vendors.Telegram.Conflicts.Load(); conflicts != 0 {
		t.Errorf("%d polls were ended by another node's", conflicts)
	}
	// Whichever node was polling, it stops in one of these rounds.
	for _, node := range bed.Nodes {
		node.Stop()
		node.Start()
		approve("telegram").Token()
	}

	flow := approve("ntfy")
	bed.MustRun("channels", "unpair", "ntfy", "--user", "u1")
	if answer := flow.Poll(); answer.Field("access_token") != "" {
		t.Errorf("an unpaired phone's yes gave a token")
	}
}
