package teams

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argseal/argseal/internal/testbed/standin"
	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
)

// host notes whether an activity got as far as a press.
type host struct {
	driver.Inbound
	pressed bool
}

func (h *host) Press(context.Context, *driver.Press) error {
	h.pressed = true
	return nil
}

func (h *host) Show(ctx context.Context, press *driver.Press) (*push.Message, error) {
	return nil, h.Press(ctx, press)
}

func (*host) Unsigned(err error, _ string) error { return err }

// The token does not cover the body, so no body may get past the checks on its origin.
func FuzzActivity(f *testing.F) {
	h := &host{}
	c := newChannel(Config{TenantID: standin.TeamsTenant, AppID: standin.TeamsApp, BaseURL: standin.NewTeams(f).URL}, &driver.Host{Inbound: h})
	genuine := standin.CardAction{Type: "Action.Execute", Data: []byte(`{"verb":"approve"}`)}.Press().Callback("/")
	for _, body := range []string{genuine.Body, strings.Replace(genuine.Body, "msteams", "webchat", 1), `{"type":"invoke","name":"task/fetch","value":null}`, ""} {
		f.Add(body, true)
	}
	f.Add(genuine.Body, false)
	f.Fuzz(func(t *testing.T, body string, signed bool) {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		if h.pressed = false; signed {
			request.Header = genuine.Header
		}
		_ = c.takeActivity(httptest.NewRecorder(), request)
		fromTeams := strings.Contains(body, `\`) || strings.Contains(body, `"msteams"`) && strings.Contains(strings.ToLower(body), standin.TeamsTenant)
		if h.pressed && (!signed || !fromTeams) || !h.pressed && signed && body == genuine.Body {
			t.Errorf("%q, signed %v, pressed %v", body, signed, h.pressed)
		}
	})
}
