// Package demo shows the main job on a throwaway server. It plays the agent,
// the channel and the executor over HTTP, and checks each answer that it prints.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	approvedArgs = `{"amount":240,"currency":"USD","order":"8821","account":"GB33BUKB20201555555555"}`
	tamperedArgs = `{"amount":2400,"currency":"USD","order":"8821","account":"GB33BUKB20201555555555"}`
)

// Options choose what the demo shows.
type Options struct {
	// Auto plays the people too. Team has others approve in place of the user.
	Auto, Team bool
}

// Run plays the demo to out.
func Run(ctx context.Context, out io.Writer, options Options) (err error) {
	s, err := newStage(ctx, options.Team)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	d := &demo{stage: s, Options: options, out: out}
	if err = d.play(ctx); ctx.Err() != nil {
		return errors.New("the demo was stopped; nothing is kept")
	}
	if !d.Auto {
		// The browser is still fetching the page that follows the answer.
		time.Sleep(2 * time.Second)
	}
	return err
}

type demo struct {
	*stage
	Options
	out io.Writer
}

func (d *demo) printf(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *demo) play(ctx context.Context) error {
	d.printf("Argseal is running at %s with sample data.\n", d.issuer)
	d.printf("1. The agent wants to run a call. Argseal holds it.\n   refund %s\n", approvedArgs)
	ask := d.askUser
	if d.Team {
		ask = d.askTeam
	}
	ack, err := ask(ctx)
	if err != nil {
		return err
	}
	grant, err := d.awaitToken(ctx, ack.AuthReqID)
	if err == nil && (grant.Error == "access_denied" || grant.Error == "expired_token") {
		d.printf("3. Not approved (%s). No token was issued, so the call cannot run.", grant.Error)
		return nil
	}
	if err = grant.want(err, ""); err != nil {
		return err
	}
	d.printf("3. Approved. The agent gets a token that lasts %d seconds and is bound to those arguments.\n", grant.ExpiresIn)
	return d.redeem(ctx, grant.AccessToken)
}

func (d *demo) askUser(ctx context.Context) (answer, error) {
	ack, err := d.post(ctx, agent, "/bc-authorize", url.Values{
		"scope":                 {"openid payments:write"},
		"login_hint":            {"user@example.com"},
		"binding_message":       {"Approve refund of $240 to order #8821"},
		"requested_expiry":      {"300"},
		"authorization_details": {`[{"type":"tool_call","tool":"refund","args":` + approvedArgs + `}]`},
	}.Encode())
	if err = ack.want(err, ""); err != nil {
		return ack, err
	}
	p, err := d.awaitPrompt(ctx)
	if err != nil {
		return ack, err
	}
	d.printf("2. The person gets a link that the agent never sees. Open it and answer:\n\n   %s\n", p.URL)
	if d.Auto {
		err = approveOnPage(ctx, p.URL)
	}
	return ack, err
}

func (d *demo) awaitToken(ctx context.Context, authReqID string) (answer, error) {
	poll := url.Values{"grant_type": {"urn:openid:params:grant-type:ciba"}, "auth_req_id": {authReqID}}.Encode()
	// With the same key, a poll whose answer was lost can be sent again.
	key, retries := rand.Text(), 3
	for {
		grant, err := d.post(ctx, agent, "/oauth/token", poll, "Idempotency-Key", key)
		if err != nil && retries > 0 {
			retries--
		} else if err != nil || grant.Error != "authorization_pending" {
			return grant, err
		}
	}
}

func (d *demo) redeem(ctx context.Context, token string) error {
	d.printf("4. The executor redeems the token before it runs anything.")
	for _, try := range []struct{ what, args, refusal string }{
		{"tampered, amount 2400", tamperedArgs, "args_mismatch"},
		{"the approved arguments", approvedArgs, ""},
		{"a replay of the same", approvedArgs, "already_redeemed"},
	} {
		got, err := d.post(ctx, executor, "/redeem", fmt.Sprintf(`{"token":%q,"sub":"u1","tool":"refund","args":%s}`, token, try.args))
		if err = got.want(err, try.refusal); err != nil {
			return err
		}
		if got.Error == "" {
			d.printf("   %-24s accepted, args_hash %s", try.what, got.ArgsHash)
			if d.Team {
				d.printf("   %-24s approved by %s", "", strings.Join(got.Approvers, " and "))
			}
		} else {
			d.printf("   %-24s refused: %s", try.what, got.Error)
		}
	}
	d.printf("\nNext: `argseal init` writes a config for a server of your own.")
	return nil
}

var cardInput = regexp.MustCompile(`name="card" value="([^"]+)"`)

// approveOnPage does what a browser with no JavaScript would.
func approveOnPage(ctx context.Context, link string) error {
	_, page, err := send(ctx, http.MethodGet, link, "", nil)
	if err != nil {
		return err
	}
	digest := cardInput.FindSubmatch(page)
	if digest == nil {
		return errors.New("the card's page has no form")
	}
	status, _, err := send(ctx, http.MethodPost, link, url.Values{"card": {string(digest[1])}, "decision": {"approve"}}.Encode(), nil)
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("the card answered the approval with status %d", status)
	}
	return err
}
