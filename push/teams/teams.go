// Package teams sends the card as an Adaptive Card from a Teams bot, rewrites it
// when the wait ends, and reads presses of its buttons. An address is an e-mail
// address, by which Microsoft Graph finds the member.
//
// This package's API is not promised.
package teams

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/exchange"
	"github.com/argseal/argseal/tokens/jwt"
)

const (
	// connector serves every region of the public cloud.
	connector = "https://smba.trafficmanager.net"

	membersKept = 10_000
	// memberFor bounds how long an e-mail address leads to its former owner.
	memberFor = 10 * time.Minute
)

type channel struct {
	config     Config
	host       *driver.Host
	bot, graph api
	keys       *jwt.Remote
	members    *lru.Cache[string, member]
}

type member struct {
	id    string
	found time.Time
}

// api is one of Microsoft's services, with the tokens for it.
type api struct {
	vendor exchange.Vendor
	tokens *exchange.Tokens
	// forbidden is the fix for an answer of 403.
	forbidden string
}

func newChannel(c Config, host *driver.Host) *channel {
	transport := exchange.NewTransport()
	service := func(name, scope, forbidden string) api {
		login := exchange.Vendor{Name: "Microsoft's token service", BaseURL: c.BaseURL, Transport: transport}
		fetch := exchange.ClientCredentials("https://login.microsoftonline.com/"+c.TenantID+"/oauth2/v2.0/token",
			c.AppID, string(c.AppSecret), scope)
		tokens := exchange.NewTokens(login,
			"check tenant_id, app_id and app_secret under channels.teams; a client secret runs out", fetch)
		return api{exchange.Vendor{Name: name, BaseURL: c.BaseURL, Transport: transport}, tokens, forbidden}
	}
	members, _ := lru.New[string, member](membersKept) // It fails only for a size below one.
	keysURL := cmp.Or(c.BaseURL, "https://login.botframework.com") + "/v1/.well-known/keys"
	return &channel{
		config: c, host: host, members: members, keys: jwt.NewLargeRemote(&http.Client{Transport: transport}, keysURL),
		bot: service("Teams", "https://api.botframework.com/.default",
			"install the app for the person, by a setup policy in the Teams admin center, and have them unblock it"),
		graph: service("Microsoft Graph", "https://graph.microsoft.com/.default",
			"grant the app the application permission User.ReadBasic.All, with admin consent"),
	}
}

// resource is an answer of either service.
type resource struct {
	ID    string     `json:"id"`
	Value []resource `json:"value"`
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// call makes one request, whose answer must be a resource or a list.
func (a *api) call(ctx context.Context, method, url string, body []byte) (*resource, error) {
	token, fresh, err := a.tokens.Get(ctx)
	if err != nil {
		return nil, err
	}
	try := a.vendor.Begin(ctx)
	defer try.End()
	try.Authorization = "Bearer " + token.AccessToken
	var answer resource
	_ = json.Unmarshal(try.Do(method, url, body), &answer) // What is no JSON confirms nothing.
	if try.Status/100 == 2 && (answer.ID != "" || answer.Value != nil) {
		return &answer, nil
	}
	f := try.Failure()
	f.Detail = strings.TrimSpace(answer.Error.Code + " " + answer.Error.Message)
	exchange.AddVendorsWords(f, answer.Error.Code)
	switch try.Status {
	case http.StatusUnauthorized:
		f.Fix = "check that the Azure bot is single-tenant, with this app id, and has its Teams channel turned on"
		a.tokens.Refused(token, fresh, f)
	case http.StatusForbidden:
		f.Fix = a.forbidden
	case http.StatusPreconditionFailed:
		// Teams gives this for two changes to one conversation at once.
		f.Cause = push.Temporary
	}
	return nil, f
}

// Takes implements [push.Filter]: a prompt is rewritten when its request ends.
func (*channel) Takes(push.Kind) bool { return true }

// Send returns the path of the message, which a rewrite needs.
func (c *channel) Send(ctx context.Context, m *push.Message) (string, error) {
	const conversations = connector + "/teams/v3/conversations"
	body := exchange.JSON(activity{Type: "message", Summary: m.Words.Subject, Attachments: []attachment{c.card(m)}})
	if m.Rewrites() {
		if m.Ref == "" {
			return "", nil
		}
		_, err := c.bot.call(ctx, http.MethodPut, conversations+m.Ref, body)
		return "", err
	}
	id, err := c.member(ctx, m.To)
	if err != nil {
		return "", err
	}
	// This returns the chat that the bot already has with the member, if there is one.
	chat, err := c.bot.call(ctx, http.MethodPost, conversations, exchange.JSON(newChat{
		Bot: account{ID: "28:" + c.config.AppID}, Members: []account{{ID: id}}, Tenant: c.config.TenantID,
		ChannelData: channelData{Tenant: account{ID: c.config.TenantID}},
	}))
	if err != nil {
		return "", err
	}
	path := "/" + url.PathEscape(chat.ID) + "/activities"
	sent, err := c.bot.call(ctx, http.MethodPost, conversations+path, body)
	if err != nil {
		return "", err
	}
	return path + "/" + url.PathEscape(sent.ID), nil
}

// member returns the Entra object id of the one person with that address.
func (c *channel) member(ctx context.Context, address string) (string, error) {
	if known, ok := c.members.Get(address); ok && time.Since(known.found) < memberFor {
		return known.id, nil
	}
	quoted := "'" + strings.ReplaceAll(address, "'", "''") + "'"
	query := url.Values{"$filter": {"mail eq " + quoted + " or userPrincipalName eq " + quoted}, "$select": {"id"}}
	found, err := c.graph.call(ctx, http.MethodGet,
		"https://graph.microsoft.com/v1.0/users?"+strings.ReplaceAll(query.Encode(), "+", "%20"), nil)
	if err != nil {
		return "", err
	}
	if len(found.Value) != 1 {
		return "", &push.Failure{
			Cause: push.Refused, Reason: "nobody in Entra, or more than one person, has the user's e-mail address",
			Fix: "set the user's email to an address that is theirs alone in Entra",
		}
	}
	c.members.Add(address, member{found.Value[0].ID, time.Now()})
	return found.Value[0].ID, nil
}

type account struct {
	ID string `json:"id"`
	// Object is the Entra object id of a person.
	Object string `json:"aadObjectId,omitzero"`
}

type channelData struct {
	Tenant account `json:"tenant"`
}

type newChat struct {
	Bot         account     `json:"bot"`
	Members     []account   `json:"members"`
	Tenant      string      `json:"tenantId"`
	ChannelData channelData `json:"channelData"`
}

type activity struct {
	Type string `json:"type"`
	// Summary is what notifications show.
	Summary     string       `json:"summary"`
	Attachments []attachment `json:"attachments"`
}
