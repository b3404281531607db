package telegram

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/exchange"
)

const account555 = "555"

// host notes whether an update acted for that account. It has no network.
type host struct {
	driver.Inbound
	acted bool
}

func (h *host) Press(ctx context.Context, press *driver.Press) (err error) {
	h.acted, err = press.By(ctx, account555)
	return err
}

func (h *host) Pair(_ context.Context, _, address string) error {
	h.acted = address == account555
	return nil
}

func (*host) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.ErrUnsupported }

// Whatever an update says, it acts only for the account that Telegram names as its sender.
func FuzzUpdate(f *testing.F) {
	f.Add(`{"callback_query":{"from":{"id":555},"data":"approve id digest"}}`)
	f.Add(`{"callback_query":{"from":{"id":7},"data":"approve 555 555"}}`)
	f.Add(`{"message":{"from":{"id":7},"chat":{"id":555},"text":"/start code"}}`)
	f.Add(`{"message":{"from":{"id":555},"chat":{"id":555},"text":"/start code"},"callback_query":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		var u update
		if json.Unmarshal([]byte(text), &u) != nil {
			return
		}
		h := &host{}
		c := &channel{host: &driver.Host{Inbound: h}, vendor: exchange.Vendor{Transport: h}}
		c.take(t.Context(), &u)
		theirs := u.Press != nil && u.Press.From.ID == 555 && strings.Count(u.Press.Data, " ") == 2 ||
			u.Press == nil && u.Message != nil && u.Message.From.ID == 555 && u.Message.Chat.ID == 555 && strings.HasPrefix(u.Message.Text, "/start ")
		if h.acted != theirs {
			t.Errorf("%s acted: %v", text, h.acted)
		}
	})
}
