// Package slack sends the card as a direct message, rewrites it when the wait
// ends, and reads presses of its buttons. An address is a member id, or an
// e-mail address to find one by.
//
// This package's API is not promised.
package slack

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	sdk "github.com/slack-go/slack"

	"github.com/argseal/argseal/push"
	"github.com/argseal/argseal/push/internal/driver"
	"github.com/argseal/argseal/push/internal/exchange"
)

const (
	membersKept = 10_000
	// memberFor bounds how long an e-mail address leads to its former owner.
	memberFor = 10 * time.Minute
)

// Channel is a [push.Channel].
type Channel struct {
	config  Config
	host    *driver.Host
	vendor  exchange.Vendor
	bot     atomic.Pointer[sdk.AuthTestResponse]
	members *lru.Cache[string, member]
}

type member struct {
	id    string
	found time.Time
}

// New returns the channel.
func New(config Config) *Channel {
	c := &Channel{
		config: config,
		vendor: exchange.Vendor{Name: "Slack", BaseURL: config.BaseURL, Transport: exchange.NewTransport()},
	}
	c.members, _ = lru.New[string, member](membersKept) // It fails only for a size below one.
	return c
}

// Takes implements [push.Filter]: a prompt is rewritten when its request ends.
func (*Channel) Takes(push.Kind) bool { return true }

// Send returns the conversation and the message's timestamp, which a rewrite needs.
func (c *Channel) Send(ctx context.Context, m *push.Message) (string, error) {
	content := []sdk.MsgOption{sdk.MsgOptionText(fallback(m), true), sdk.MsgOptionBlocks(c.blocks(m)...)}
	if m.Rewrites() {
		return c.rewrite(ctx, m.Ref, content)
	}
	to, err := c.member(ctx, m.To)
	if err != nil {
		return "", err
	}
	// Unfurling would hand the link to Slack's crawler.
	content = append(content, sdk.MsgOptionDisableLinkUnfurl(), sdk.MsgOptionDisableMediaUnfurl())
	return c.call(ctx, func(ctx context.Context, api *sdk.Client) (string, error) {
		conversation, timestamp, err := api.PostMessageContext(ctx, to, content...)
		if timestamp == "" {
			return "", err
		}
		return conversation + " " + timestamp, err
	})
}

func (c *Channel) rewrite(ctx context.Context, ref string, content []sdk.MsgOption) (string, error) {
	conversation, timestamp, sent := strings.Cut(ref, " ")
	if !sent {
		return "", nil
	}
	return c.call(ctx, func(ctx context.Context, api *sdk.Client) (string, error) {
		_, timestamp, _, err := api.UpdateMessageContext(ctx, conversation, timestamp, content...)
		return timestamp, err
	})
}

func (c *Channel) member(ctx context.Context, address string) (string, error) {
	if !strings.Contains(address, "@") {
		return address, nil
	}
	if known, ok := c.members.Get(address); ok && time.Since(known.found) < memberFor {
		return known.id, nil
	}
	id, err := c.call(ctx, func(ctx context.Context, api *sdk.Client) (string, error) {
		user, err := api.GetUserByEmailContext(ctx, address)
		if err != nil {
			return "", err
		}
		return user.ID, nil
	})
	if err == nil {
		c.members.Add(address, member{id, time.Now()})
	}
	return id, err
}

// identity returns the workspace and organisation of the bot token.
func (c *Channel) identity(ctx context.Context) (bot *sdk.AuthTestResponse, err error) {
	bot = c.bot.Load()
	if bot != nil {
		return bot, nil
	}
	_, err = c.call(ctx, func(ctx context.Context, api *sdk.Client) (string, error) {
		bot, err = api.AuthTestContext(ctx)
		if err != nil {
			return "", err
		}
		return bot.TeamID + bot.EnterpriseID, nil
	})
	if err == nil {
		c.bot.Store(bot)
	}
	return bot, err
}

// call makes one request. An empty result is a failure, because the SDK takes
// ok:false with no error for success.
func (c *Channel) call(
	ctx context.Context, request func(context.Context, *sdk.Client) (string, error),
) (string, error) {
	try := c.vendor.Begin(ctx)
	defer try.End()
	result, err := request(try.Context, sdk.New(string(c.config.BotToken), sdk.OptionHTTPClient(try.Client())))
	if refused, ok := errors.AsType[sdk.SlackErrorResponse](err); ok {
		return "", explain(try, refused)
	}
	if err != nil || result == "" {
		return "", try.Failure()
	}
	return result, nil
}
