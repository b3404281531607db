package openid

import (
	"encoding/base64"
	"net/url"
	"slices"
	"testing"

	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/internal/approval/tier"
	"github.com/argseal/argseal/internal/config"
	"github.com/argseal/argseal/internal/refusal"
	"github.com/argseal/argseal/tokens/jwt"
)

// FuzzRequest reads any claims as a signed request's parameters.
func FuzzRequest(f *testing.F) {
	f.Add(`{"scope":"openid","acr_values":"urn:argseal:none","requested_expiry":30,"binding_message":"Pay"}`)
	f.Add(`{"scope":"openid pay","authorization_details":[{"type":"refund","amount":1}],"request_context":{"goal":"x"},"user_code":null}`)
	f.Add(`{"scope":["openid"]}`)
	client := &config.Client{ID: "agent", Scopes: []string{"pay"}}
	encode := base64.RawURLEncoding.EncodeToString
	f.Fuzz(func(t *testing.T, claims string) {
		request, err := jwt.Parse(encode([]byte(`{"alg":"ES256"}`)) + "." + encode([]byte(claims)) + ".AAAA")
		if err != nil {
			return
		}
		form, err := parametersOf(request, url.Values{})
		if err != nil {
			return
		}
		var q service.Submission
		if err := (caller{client, form}).parameters(&q); err != nil {
			if refusal.From(err) == nil {
				t.Errorf("bad input reads as an outage: %v", err)
			}
			return
		}
		if q.Floor < tier.Tap || q.Expiry < 0 || !slices.Contains(q.Scopes, "openid") || len(q.Scopes) > 2 {
			t.Errorf("accepted %+v", q)
		}
	})
}
