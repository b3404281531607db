package openid

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/internal/ask"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/internal/service"
	"github.com/argseal/argseal/internal/tier"
	"github.com/argseal/argseal/internal/wire"
)

// acknowledgement is CIBA §7.3.
type acknowledgement struct {
	AuthReqID  string `json:"auth_req_id"`
	ExpiresIn  int    `json:"expires_in"`
	Interval   int    `json:"interval,omitzero"`
	ApprovalID string `json:"approval_id"`
	ShortCode  string `json:"short_code,omitzero"`
}

// backchannel is CIBA §7.
func (s *Server) backchannel(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	c, err := s.authenticate(w, r)
	if err != nil {
		return err
	}
	if c.form, err = s.unwrap(ctx, c); err != nil {
		return err
	}
	question, err := c.question()
	if err != nil {
		return err
	}
	if question.Callback, err = s.callback(r, c); err != nil {
		return err
	}
	if err := s.identify(ctx, c, question); err != nil {
		return err
	}
	if c.client.UserCode {
		if err := s.Service.CheckUserCode(ctx, question, c.form.Get("user_code")); err != nil {
			return err
		}
	}
	asked, err := s.Service.Ask(ctx, question)
	if err != nil {
		return err
	}
	answer := acknowledgement{
		AuthReqID: s.Service.AuthReqID(asked.ID), ApprovalID: asked.ID, ShortCode: s.Service.ShortCode(asked.Approval),
		// An idempotency key may find an approval that has ended, and CIBA allows no zero here.
		ExpiresIn: max(1, int(math.Ceil(asked.Request.Expires.Sub(asked.Now).Seconds()))),
	}
	if c.client.Delivery != config.Push {
		answer.Interval = int(math.Ceil(s.Config.Interval.Seconds()))
	}
	return wire.JSON(w, http.StatusOK, answer)
}

// question reads all the parameters that need no look-up (CIBA §7.1).
func (c caller) question() (q *service.Ask, err error) {
	get := c.form.Get
	q = &service.Ask{
		Route: approval.RouteBackchannel, Client: c.client, Floor: floor(get("acr_values")),
		Hint: get("login_hint"), Message: get("binding_message"), Supersedes: get("supersedes"), IdempotencyKey: get("idempotency_key"),
	}
	if strings.TrimSpace(get("scope")) == "" {
		return nil, refusal.New(refusal.InvalidRequest, "scope is missing; send scope=openid, and any others")
	}
	if q.Scopes, err = ask.Scopes(c.client, get("scope")); err != nil {
		return nil, err
	}
	if !slices.Contains(q.Scopes, oidc.ScopeOpenID) {
		return nil, refusal.New(refusal.InvalidScope, "scope must include openid; add it")
	}
	if err := ask.Message(q.Message); err != nil {
		return nil, err
	}
	// Older versions of Auth0's SDK send request_expiry.
	if q.Expiry, err = ask.Expiry(cmp.Or(get("requested_expiry"), get("request_expiry"))); err != nil {
		return nil, err
	}
	if q.Call, err = ask.Details(get("authorization_details")); err != nil {
		return nil, err
	}
	if q.Claims, err = ask.Context([]byte(get("request_context"))); err != nil {
		return nil, err
	}
	if c.client.FAPI() && q.Call == nil && q.Message == "" {
		return nil, refusal.New(refusal.InvalidRequest, "under profile fapi-ciba the person must be able to tell requests apart; send binding_message or authorization_details")
	}
	return q, nil
}

// floor is the highest tier among acr_values. A request here ends in an ID
// token, so it always reaches the person.
func floor(acrValues string) tier.Tier {
	highest := tier.Tap
	for acr := range strings.FieldsSeq(acrValues) {
		if asked, known := tier.FromACR(acr); known {
			highest = max(highest, asked)
		}
	}
	return highest
}

// callback is what a client in ping or push mode is to be called back with. A
// pushed token is bound to what the client presents here (CIBA §5).
func (s *Server) callback(r *http.Request, c caller) (_ *approval.Callback, err error) {
	var holder approval.Holder
	switch c.client.Delivery {
	case config.Poll:
		return nil, nil
	case config.Push:
		if holder, err = s.Auth.Holder(r, c.client); err != nil {
			return nil, err
		}
	}
	return s.Notifier.For(c.client, c.form.Get("client_notification_token"), holder)
}
